"""The precision-recall curve and the reliability diagram."""

import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.review import curves
from unischema.charts import style
from unischema.charts.precision_curves import precision_curves, unit_square
from unischema.model import diagnostics
from unischema.ui import literal
from unischema.ui.errors import examples
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.errors.selecting import clickable_chart, select

_HEIGHT = 310
_TENTHS = {str(i + 1): f"{i / 10:.1f} to {(i + 1) / 10:.1f}" for i in range(curves.BINS)}


def show_precision(evaluated: EvaluatedRun) -> None:
    left, right = examples.columns()
    with left:
        figure = precision_curves({"Run": evaluated.graded}, in_full=bool(evaluated.relation))
        clickable_chart(figure, "recall", ["0", *_TENTHS], _HEIGHT, grow=True)
        step = select("recall", {k: f"Recall {v}" for k, v in _TENTHS.items()}, "Any recall")
        st.caption(
            "The best precision at or past each recall. Click a point for the answers before it."
            if evaluated.relation
            else "The paper's averaged 11-point curve. Choose a relation for its own curve, or "
            "click a point for the answers before it."
        )
    with right:
        answers = evaluated.graded.answers
        examples.show(
            evaluated,
            answers[curves.recall_bins(evaluated.graded) == int(step)] if step else answers,
        )


def show_reliability(evaluated: EvaluatedRun) -> None:
    table = evaluated.cached("reliability", lambda: curves.reliability(evaluated.graded))
    if table.empty:
        ids = evaluated.model.facts.find_relations(evaluated.graded.per_relation["relation"])
        reasons = diagnostics.why_no_probability(evaluated.model, ids[ids >= 0])
        st.info(literal.sentence(" ".join(reasons)) or "None of these answers has a probability.")
        return
    left, right = examples.columns()
    bins = (table["bin"] + 1).astype("str").tolist()
    with left:
        figure = go.Figure(layout=unit_square("Probability", "Share of the answers"))
        for verdict in ("true", "unjudged", "false"):
            figure.add_bar(
                x=(table["bin"] + 0.5) / curves.BINS,
                y=table[verdict] / table["answers"],
                width=0.085,
                name=verdict,
                marker_color=style.translucent(
                    style.LABELS[verdict], 1 if verdict == "true" else 0.45
                ),
                customdata=table[[verdict, "answers"]],
                hovertemplate="%{customdata[0]:,} of %{customdata[1]:,}",
            )
        figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"dash": "dot", "width": 2})
        figure.update_layout(barmode="stack", legend_traceorder="normal")
        clickable_chart(figure, "probability", bins, _HEIGHT, grow=True)
        options = {name: f"Probability {_TENTHS[name]}" for name in bins}
        chosen = select("probability", options, "Any probability")
        st.caption(
            "A probability is of a fact that the KB lacks, so the held-out facts are not meant to "
            "reach the diagonal: they were recorded. Test against judgments for that."
            if evaluated.whole.held_out
            else "If the probabilities are right, the true share reaches the diagonal. Unjudged "
            "answers may be true, so the real share lies somewhere in the grey."
        )
    with right:
        answers = evaluated.graded.answers
        if chosen:
            answers = answers[curves.probability_bins(evaluated.graded) == int(chosen) - 1]
        examples.show(evaluated, answers)
