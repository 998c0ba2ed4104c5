"""Where does the model fail, why, and what changed between runs?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.errors import cases, comparing, confusions, curves, example, relations, slices

VIEWS = {
    "Relations": relations.show,
    "Curves": curves.show_precision,
    "Reliability": curves.show_reliability,
    "Slices": slices.show,
    "Confusions": confusions.show,
    "Compare": comparing.show,
}

st.title("Errors")
case = cases.choose(*session.need_run())
example.show(case)
VIEWS[widgets.tabs(list(VIEWS))](case)
