"""The run that the page evaluates, its test facts, and the relation that is chosen, if any."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import label_of
from unischema.analysis.review import mistakes
from unischema.analysis.review.grading import Graded, grade, grade_held_out
from unischema.analysis.review.report import report
from unischema.analysis.review.verdicts import digest_of
from unischema.errors import UnischemaError
from unischema.facts.table import KB, TEXT, Facts
from unischema.model.model import Model
from unischema.model.validation import ALL, GRAPH, LEAST_FACTS, beside
from unischema.ui import literal, session, widgets
from unischema.ui.corrected_run import store
from unischema.ui.errors.selecting import select
from unischema.ui.systems import System
from unischema.wording import count
from unischema.workspace import Run

HELD_OUT, JUDGMENTS = "Held-out facts", "Judgments"
_KINDS = {"KB relations": KB, "Without text": GRAPH, "Patterns": TEXT, "Both": ALL}


@dataclass(frozen=True, eq=False)
class EvaluatedRun:
    run: Run
    model: Model
    judgments: pd.DataFrame
    kind: str | None
    """The kind of held-out facts to test against, or None for the judgments."""

    @cached_property
    def whole(self) -> Graded:
        return self.grade({self.run.name: System(self.run.id)})[self.run.name]

    @property
    def relation(self) -> str | None:
        name = st.query_params.get("relation")
        return name if (self.whole.per_relation["relation"] == name).any() else None

    @cached_property
    def graded(self) -> Graded:
        """Of the chosen relation, if there is one."""
        return self.whole.only([self.relation]) if self.relation else self.whole

    @property
    def facts(self) -> Facts:
        return mistakes.facts_seen(self.model, self.whole)

    def label(self, relation: str) -> str:
        return label_of(self.model.facts, relation)

    def grade(self, systems: Mapping[str, System]) -> dict[str, Graded]:
        def compute() -> dict[str, Graded]:
            runs = {name: system.open() for name, system in systems.items()}
            if self.kind is None:
                return grade(runs, self.judgments)
            return {
                name: grade_held_out(run, self.kind).judged(self.judgments)
                for name, run in runs.items()
                if isinstance(run, Model)
            }

        return session.cached((self._key, tuple(systems.items())), compute)

    def cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return session.cached((self._key, self.relation, key), compute)

    @cached_property
    def _key(self) -> Hashable:
        return self.kind, digest_of(self.judgments)


def choose(run: Run, model: Model) -> EvaluatedRun:
    """The page's controls. If there is nothing to test against, say so and stop the page."""
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        tests = [HELD_OUT, JUDGMENTS] if model.validation else [JUDGMENTS, HELD_OUT]
        kind = _kind(model) if widgets.choice("Against", tests, "against") == HELD_OUT else None
    evaluated = EvaluatedRun(run, model, store().frame(), kind)
    try:
        table = evaluated.whole.per_relation
    except UnischemaError as error:
        st.info(literal.sentence(str(error)))
        session.link("judge", "Judge predictions, or import judgments")
        st.stop()
    with row:
        select(
            "relation", {name: evaluated.label(name) for name in table["relation"]}, "All relations"
        )
        report_button(evaluated, {run.name: evaluated.whole}, "Report")
    if (asked := st.query_params.get("relation")) and not evaluated.relation:
        st.warning(f"No fact of {literal.markdown(asked)} is to be found here, so all are shown.")
    return evaluated


def show_figures(evaluated: EvaluatedRun) -> None:
    figures = f"MAP {_figure(evaluated.whole)} · weighted {_figure(evaluated.whole, weighted=True)}"
    if evaluated.relation:
        figures = f"AP {_figure(evaluated.graded)} for this relation · overall {figures}"
    if evaluated.kind and len(evaluated.whole.hits) < LEAST_FACTS:
        figures = "Too few facts were held out to measure"
    st.markdown(
        f"{figures} · :gray[{count(len(evaluated.graded.hits), 'true fact')} to find]",
        help=f"{evaluated.whole.protocol} An unjudged answer counts as wrong."
        + " Judging only one run's top answers flatters it." * (evaluated.kind is None),
    )


def _figure(graded: Graded, *, weighted: bool = False) -> str:
    chance = beside(graded.map(weighted=weighted, of="chance"))
    return f"**{graded.map(weighted=weighted):.3f}**{chance}"


def report_button(evaluated: EvaluatedRun, graded: Mapping[str, Graded], label: str) -> None:
    data = session.need_dataset().name
    st.download_button(
        label,
        lambda: report(evaluated.run.name, evaluated.model, graded, evaluated.judgments, data=data),
        widgets.file_name(f"{data} {evaluated.run.name} report", "html"),
        "text/html",
        icon=":material/download:",
        help="One HTML page with the settings, figures, charts and tagged examples.",
        on_click="ignore",
    )


def _kind(model: Model) -> str:
    kinds = set(model.validation.per_relation["kind"]) if model.validation else {ALL}
    if len(kinds) == 1:
        return kinds.pop()
    if kinds >= {KB, TEXT}:
        kinds.add(ALL)
    offered = [name for name, kind in _KINDS.items() if kind in kinds]
    return _KINDS[widgets.choice("Kind", offered, "kind")]
