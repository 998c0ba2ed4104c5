"""Where does the model fail, why, and what changed between runs?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.errors import (
    comparing,
    confusions,
    curves,
    evaluated_run,
    fact_dialog,
    relations,
    slices,
)

VIEWS = {
    "Relations": relations.show,
    "Curves": curves.show_precision,
    "Reliability": curves.show_reliability,
    "Slices": slices.show,
    "Confusions": confusions.show,
    "Compare": comparing.show,
}

st.title("Errors")
evaluated = evaluated_run.choose(*session.need_run())
fact_dialog.show(evaluated)
tab = widgets.tabs(list(VIEWS))
if tab != "Compare":  # its runs share one test, on which this run may get another figure
    evaluated_run.show_figures(evaluated)
VIEWS[tab](evaluated)
