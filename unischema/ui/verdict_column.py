"""A column that marks the judged rows of any table of facts."""

from typing import Any

import pandas as pd
import streamlit as st

from unischema.analysis.review.verdicts import UNJUDGED, verdicts_of
from unischema.charts import style
from unischema.ui.corrected_run import store


def column() -> Any:
    """How a column `verdict` shows, whose cells are lists."""
    colours = list(style.LABELS.values())
    return st.column_config.MultiselectColumn(
        "Verdict", width=80, options=list(style.LABELS), color=colours
    )


def marked(shown: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """`shown` with the verdicts on `facts`, its rows by their exact names, if any is judged."""
    verdicts = verdicts_of(facts, store().frame())
    if (verdicts == UNJUDGED).all():
        return shown
    words = pd.Series(verdicts, shown.index).replace(UNJUDGED, "")
    return shown.assign(verdict=words.str.split())
