"""The training that is going on, or else how the current run did."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.estimates import basis
from unischema.charts.escaping import all_escaped
from unischema.charts.training_curves import fit_colour, fit_title, plot_training, training_curves
from unischema.model import diagnostics
from unischema.model.model import Model
from unischema.model.registry import in_words
from unischema.model.validation import GRAPH, KIND_NAMES, Validation
from unischema.ui import job_status, literal, session, theme, widgets
from unischema.ui.train.draft import ABOUT, keep
from unischema.wording import count
from unischema.workspace import Run
from unischema.workspace.jobs import Job

_PER_ROW = 6
_MAP = (
    "Mean average precision: 1 if every hidden fact is ranked above all that is unknown. Unknown "
    "facts that are true count against it, so it understates the precision."
)
POPULARITY_BIAS = (
    "Held-out KB facts favour popular entities. So the weights stay near their defaults, "
    "and one component alone can score higher on these facts than the whole model."
)


def show() -> None:
    job = session.training()
    if job and job.active:
        session.tab().follow(job)
        job_status.follow(job, "page", lambda: _live(job))
        return
    if job:
        job_status.show_failure(job)
    if session.run() is None:
        st.info("There is no run yet. Press Train.")
        return
    run, model = session.need_run()
    _figures(run, model)
    if len(model.history):
        theme.show(plot_training(model), key="curves")
    left, right = st.columns(2, gap="medium")
    with left:
        if model.validation and len(model.validation.weights) > 1:
            st.markdown("**Weight of each fit in the sum**, adjusted on the held-out facts")
            weights = model.validation.weights
            theme.show(_weights(weights), key="weights", height=40 + 28 * len(weights))
            st.caption(POPULARITY_BIAS)
    with right, st.expander("The settings of this run"):
        _settings(model)


def _live(job: Job) -> None:
    if epochs := list(job.epochs):
        history = pd.DataFrame(map(vars, epochs)).astype({"held_out_map": float})
        theme.show(training_curves(history), key="live curves")


def _figures(run: Run, model: Model) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        took = "" if run.seconds is None else f", trained in {job_status.duration(run.seconds)}"
        judged = f", with {count(run.judged, 'judgment')}" * bool(run.judged)
        words = in_words(run.components)
        made_of = "" if run.name.casefold().startswith(words.casefold()) else f": {words}"
        st.markdown(f"**{literal.sentence(run.name)}**{made_of}{took}{judged}")
        if st.button("See the predictions", icon=":material/arrow_forward:"):
            session.go_to("predictions")
    if model.validation:
        _held_out(model.validation)
    if model.calibration:
        st.caption(basis(model))
    relations = np.flatnonzero(model.facts.is_kb)
    for line in [*diagnostics.of_model(model), *diagnostics.why_no_probability(model, relations)]:
        st.info(literal.sentence(line))


def _held_out(validation: Validation) -> None:
    figures = validation.figures()
    if validation.kind != GRAPH:  # for its open questions, the MRR is enough
        figures = [f for f in figures if f.kind != GRAPH or f.measure == "MRR"]
    for place, (kind, measure, value, chance) in enumerate(figures):
        if place % _PER_ROW == 0:
            columns = st.columns(max(4, min(len(figures), _PER_ROW)))
        name = KIND_NAMES[kind].replace("KB facts without text", "Without text")
        columns[place % _PER_ROW].metric(
            f"{name[0].upper()}{name[1:]}: {measure.replace('@', ' at ')}",
            f"{value:.3f}",
            None if np.isnan(chance) else f"chance {chance:.3f}",
            delta_color="off",
            delta_arrow="off",
            help=_MAP if "MAP" in measure else None,
        )
    lines = [validation.protocol, "The final model saw them all.", *validation.too_few()]
    st.caption(literal.sentence(" ".join(lines)))


def _weights(weights: dict[str, float]) -> go.Figure:
    bars = go.Bar(
        x=list(weights.values()),
        y=all_escaped(map(fit_title, weights)),
        orientation="h",
        marker_color=[fit_colour(name) for name in weights],
        texttemplate="%{x:.2f}",
        hoverinfo="skip",
    )
    return go.Figure(bars, {"yaxis": {"autorange": "reversed"}, "xaxis": {"visible": False}})


def _settings(model: Model) -> None:
    values = asdict(model.settings)
    shown = values | {"components": in_words(values["components"])}
    rows = [(ABOUT[k]["title"], "automatic" if v is None else str(v)) for k, v in shown.items()]
    st.dataframe(pd.DataFrame(rows, columns=["setting", "value"]), hide_index=True)
    if st.button("Start from these settings", key=f"reuse {session.need_run()[0].key}"):
        keep(values | {"threads": None})
        widgets.open_tab("Components")
        st.rerun()
