"""The answers behind whatever is chosen in a chart."""

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.review import mistakes
from unischema.analysis.review.verdicts import FALSE, TRUE
from unischema.ui import literal, widgets
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.errors.selecting import put
from unischema.ui.fact_table import ROWS, ROWS_IN_VIEW, fact_table
from unischema.ui.tables import clickable

_LISTS = {
    "Confident errors": mistakes.wrong,
    "Missed facts": mistakes.missed,
    "Ranking": lambda answers: answers.sort_values("rank", kind="stable"),
}
_PATTERNS = "Common patterns"


def columns() -> list:
    """Room for a chart, and beside it for its examples."""
    return st.columns([2, 3], gap="medium")


def show(evaluated: EvaluatedRun, answers: pd.DataFrame) -> None:
    """`answers` are some of the run's, with their index."""
    chosen = widgets.choice("List", [*_LISTS, _PATTERNS], "list")
    if chosen == _PATTERNS:
        _patterns(evaluated, answers)
        return
    if pattern := st.query_params.get("having"):
        answers = mistakes.having(answers, evaluated.facts, pattern)
        st.button(
            f"Only pairs with {literal.markdown(evaluated.label(pattern))}",
            icon=":material/close:",
            on_click=put,
            args=("having", None),
        )
    table(evaluated, _LISTS[chosen](answers))


def table(evaluated: EvaluatedRun, answers: pd.DataFrame) -> None:
    if answers.empty:
        st.caption("There are none here.")
        return
    fact_table(answers, evaluated.facts)
    shown = answers["verdict"].head(ROWS)
    true, false = (shown == TRUE).sum(), (shown == FALSE).sum()
    counts = {"true": true, "false": false, "unjudged or unsure": len(shown) - true - false}
    some = f"The first {ROWS} of {len(answers):,}: " if len(answers) > ROWS else ""
    verdicts = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    st.caption(f"{some}{verdicts}. Click one to see why, and to judge it.")


def _patterns(evaluated: EvaluatedRun, answers: pd.DataFrame) -> None:
    leading = mistakes.leading(evaluated.graded)
    patterns = mistakes.shared_relations(
        leading[leading.index.isin(answers.index)], evaluated.facts, 30
    )
    if patterns.empty:
        st.caption("Nothing is observed for these pairs.")
        return

    def open_pattern(row: int) -> None:
        st.query_params["having"] = patterns["relation"][row]
        st.session_state["list"] = "Ranking"

    number = st.column_config.NumberColumn
    clickable(
        patterns.assign(relation=patterns["relation"].map(evaluated.label)).replace(np.inf, np.nan),
        open_pattern,
        key="_patterns",
        placeholder="–",
        in_view=ROWS_IN_VIEW,
        column_config={
            "relation": "Observed for the pair",
            "errors": number("Errors", help="Top-ranked errors.", width=60),
            "hits": number("True", width=50),
            "hit_rank": number("Their rank", help="The median.", format="%.0f", width=80),
            "pairs": number("Pairs", help="Training pairs with this pattern.", width=55),
            "with_relation": number("Known", help="Those that have the relation.", width=60),
        },
    )
    st.caption(
        "A pattern with many top-ranked errors misleads the model. One whose true facts rank far "
        "down was not learnt. Click a pattern to see its pairs."
    )
