"""What the page is about: a run, what it is tested against, and perhaps one relation."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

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
from unischema.ui.choosing import choice
from unischema.ui.errors.choosing import select
from unischema.ui.judge.runs import Entrant
from unischema.ui.review import store
from unischema.workspace import Run

T = TypeVar("T")

HELD_OUT, JUDGMENTS = "Held-out facts", "Judgments"
_KINDS = {"KB relations": KB, "Without text": GRAPH, "Patterns": TEXT, "Both": ALL}


@dataclass(frozen=True, eq=False)
class Case:
    run: Run
    model: Model
    judgments: pd.DataFrame
    kind: str | None
    """The kind of held-out facts to test against, or None for the judgments."""

    @cached_property
    def whole(self) -> Graded:
        return self.grade({self.run.name: Entrant(self.run.id)})[self.run.name]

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

    def grade(self, entrants: Mapping[str, Entrant]) -> dict[str, Graded]:
        def compute() -> dict[str, Graded]:
            runs = {name: entrant.open() for name, entrant in entrants.items()}
            if self.kind is None:
                return grade(runs, self.judgments)
            return {
                name: grade_held_out(run, self.kind).judged(self.judgments)
                for name, run in runs.items()
                if isinstance(run, Model)
            }

        return session.cached((self._key, tuple(entrants.items())), compute)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        return session.cached((self._key, self.relation, key), compute)

    @cached_property
    def _key(self) -> Hashable:
        return self.kind, digest_of(self.judgments)


def choose(run: Run, model: Model) -> Case:
    """The page's controls. If there is nothing to test against, say so and stop the page."""
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        tests = [HELD_OUT, JUDGMENTS] if model.validation else [JUDGMENTS, HELD_OUT]
        kind = _kind(model) if choice("Against", tests, "against") == HELD_OUT else None
    case = Case(run, model, store().frame(), kind)
    try:
        table = case.whole.per_relation
    except UnischemaError as error:
        st.info(literal.sentence(str(error)))
        session.link("judge", "Judge predictions, or import judgments")
        st.stop()
    with row:
        select("relation", {name: case.label(name) for name in table["relation"]}, "All relations")
        report_button(case, {run.name: case.whole}, "Report")
    figures = f"MAP {_figure(case.whole)} · weighted {_figure(case.whole, weighted=True)}"
    if case.relation:
        figures = f"AP {_figure(case.graded)} for this relation · overall {figures}"
    if kind and len(case.whole.hits) < LEAST_FACTS:
        figures = "Too few facts were held out to measure"
    st.markdown(
        f"{figures} · :gray[{widgets.count(len(case.graded.hits), 'true fact')} to find]",
        help=f"{case.whole.protocol} An unjudged answer counts against AP, though it may be true."
        + " Judgments of one run's top answers alone flatter that run." * (kind is None),
    )
    return case


def _figure(graded: Graded, *, weighted: bool = False) -> str:
    chance = beside(graded.map(weighted=weighted, of="chance"))
    return f"**{graded.map(weighted=weighted):.3f}**{chance}"


def report_button(case: Case, graded: Mapping[str, Graded], label: str) -> None:
    data = session.need_dataset().name
    st.download_button(
        label,
        lambda: report(case.run.name, case.model, graded, case.judgments, data=data),
        widgets.file_name(f"{data} {case.run.name} report", "html"),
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
    return _KINDS[choice("Kind", offered, "kind")]
