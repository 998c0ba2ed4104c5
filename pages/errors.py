"""Where does the model fail, why, and what changed between runs?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.errors import (
    compare_tab,
    confusions_tab,
    curves_tab,
    evaluated_run,
    fact_dialog,
    relations_tab,
    slices_tab,
)

VIEWS = {
    "Relations": relations_tab.show,
    "Curves": curves_tab.show_precision,
    "Reliability": curves_tab.show_reliability,
    "Slices": slices_tab.show,
    "Confusions": confusions_tab.show,
    "Compare": compare_tab.show,
}

st.title("Errors")
evaluated = evaluated_run.choose(*session.need_run())
fact_dialog.show(evaluated)
tab = widgets.tabs(list(VIEWS))
if tab != "Compare":  # its runs share one test, on which this run may get another figure
    evaluated_run.show_figures(evaluated)
VIEWS[tab](evaluated)
