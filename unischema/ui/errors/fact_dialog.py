"""The example that was clicked: its verdict, and why it got its score."""

import streamlit as st

from unischema.ui import query, widgets
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.explain import show_explanation, show_fact
from unischema.ui.judge import judge_buttons


def show(evaluated: EvaluatedRun) -> None:
    if fact := query.opened_fact():
        _dialog(evaluated, fact)


@st.dialog("Why this score?", width="medium", on_dismiss=query.close_fact)
def _dialog(evaluated: EvaluatedRun, fact: tuple[str, ...]) -> None:
    with widgets.guard():
        show_fact(fact)
        judge_buttons(fact, key="example")
        if evaluated.whole.held_out:
            st.caption(
                "The rank came from the validation model, which never saw the held-out facts. This "
                "explanation is of the final model, which has seen them, so its score differs."
            )
        elif st.query_params.get("tab") == "Compare":
            st.caption("This explanation is of the current run.")
        show_explanation(evaluated.model, fact, key="example")
