"""The answers behind whatever is chosen in a chart."""

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.review import mistakes
from unischema.analysis.review.verdicts import FALSE, TRUE
from unischema.ui import literal
from unischema.ui.choosing import choice, clickable
from unischema.ui.errors.cases import Case
from unischema.ui.errors.choosing import put
from unischema.ui.judge.tables import ROWS, ROWS_IN_VIEW, fact_table

_LISTS = {
    "Confident errors": mistakes.wrong,
    "Missed facts": mistakes.missed,
    "Ranking": lambda answers: answers.sort_values("rank", kind="stable"),
}
_PATTERNS = "Common patterns"


def columns() -> list:
    """Room for a chart, and beside it for its examples."""
    return st.columns([2, 3], gap="medium")


def show(case: Case, answers: pd.DataFrame) -> None:
    """`answers` are some of the case's, with their index."""
    chosen = choice("List", [*_LISTS, _PATTERNS], "list")
    if chosen == _PATTERNS:
        _patterns(case, answers)
        return
    if pattern := st.query_params.get("having"):
        answers = mistakes.having(answers, case.facts, pattern)
        st.button(
            f"Only pairs with {literal.markdown(case.label(pattern))}",
            icon=":material/close:",
            on_click=put,
            args=("having", None),
        )
    table(case, _LISTS[chosen](answers))


def table(case: Case, answers: pd.DataFrame) -> None:
    if answers.empty:
        st.caption("There are none here.")
        return
    fact_table(answers, case.facts)
    shown = answers["verdict"].head(ROWS)
    true, false = (shown == TRUE).sum(), (shown == FALSE).sum()
    counts = {"true": true, "false": false, "unjudged or unsure": len(shown) - true - false}
    some = f"The first {ROWS} of {len(answers):,}: " if len(answers) > ROWS else ""
    verdicts = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    st.caption(f"{some}{verdicts}. Click one to see why, and to judge it.")


def _patterns(case: Case, answers: pd.DataFrame) -> None:
    leading = mistakes.leading(case.graded)
    patterns = mistakes.shared_relations(leading[leading.index.isin(answers.index)], case.facts, 30)
    if patterns.empty:
        st.caption("Nothing is observed for these pairs.")
        return

    def open_pattern(row: int) -> None:
        st.query_params["having"] = patterns["relation"][row]
        st.session_state["list"] = "Ranking"

    number = st.column_config.NumberColumn
    clickable(
        patterns.assign(relation=patterns["relation"].map(case.label)).replace(np.inf, np.nan),
        open_pattern,
        key="_patterns",
        placeholder="–",
        in_view=ROWS_IN_VIEW,
        column_config={
            "relation": "Observed for the pair",
            "errors": number("Errors", help="Top-ranked errors.", width=55),
            "hits": number("True", width=50),
            "hit_rank": number("Their rank", help="The median.", format="%.0f", width=80),
            "pairs": number(
                "Pairs", help="Training pairs with this pattern or relation.", width=55
            ),
            "with_relation": number(
                "Known", help="Those of them that have the relation.", width=60
            ),
        },
    )
    st.caption(
        "A top-ranked error takes a place that belongs to a true fact. A pattern with many "
        "misleads the model; one whose true facts rank far down was not learnt. "
        "Click one for its pairs."
    )
