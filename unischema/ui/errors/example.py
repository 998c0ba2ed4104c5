"""The example that was clicked: its verdict, and why it got its score."""

import streamlit as st

from unischema.ui import widgets
from unischema.ui.errors.cases import Case
from unischema.ui.explain import show_explanation, show_fact
from unischema.ui.judge import judge_buttons
from unischema.ui.judge.tables import close_fact, opened_fact


def show(case: Case) -> None:
    if fact := opened_fact():
        _dialog(case, fact)


@st.dialog("Why this score?", width="medium", on_dismiss=close_fact)
def _dialog(case: Case, fact: tuple[str, ...]) -> None:
    with widgets.guard():
        show_fact(fact)
        judge_buttons(fact, key="example")
        if case.whole.held_out:
            st.caption(
                "The rank came from a validation model trained without the held-out facts. This "
                "explanation is of the final model, which has seen them, so its score differs."
            )
        elif st.query_params.get("tab") == "Compare":
            st.caption("This explanation is of the current run.")
        show_explanation(case.model, fact, key="example")
