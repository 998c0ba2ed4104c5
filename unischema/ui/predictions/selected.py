"""The fact that the user chose: its names, its judgment and its explanation."""

import pandas as pd
import streamlit as st

from unischema.model.model import Model
from unischema.ui.explain import show_explanation, show_fact
from unischema.ui.judge import judge_buttons


def show(model: Model, fact: tuple[str, ...], given: pd.DataFrame | None = None) -> None:
    with st.container(border=True, key="selected"):
        show_fact(fact)
        judge_buttons(fact, key="prediction")
        show_explanation(model, fact, key="prediction", given=given)
