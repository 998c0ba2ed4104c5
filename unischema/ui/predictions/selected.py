"""The fact that the user chose: its names, its judgment and its explanation."""

import pandas as pd
import streamlit as st

from unischema.facts.drawing import PICKED
from unischema.model.model import Model
from unischema.ui import query
from unischema.ui.explain import show_explanation, show_fact
from unischema.ui.judge import judge_buttons


def show(
    model: Model, fact: tuple[str, ...], given: pd.DataFrame | None = None, drawn: str = PICKED
) -> None:
    def stay() -> None:
        """A verdict reorders the list, so the address names the fact to keep it open."""
        st.query_params["fact"] = query.joined(*fact)

    with st.container(border=True, key="selected"):
        show_fact(fact)
        judge_buttons(fact, key="prediction", drawn=drawn, then=stay)
        show_explanation(model, fact, key="prediction", given=given)
