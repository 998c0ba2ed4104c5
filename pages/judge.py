"""Which predictions are right, and which observed facts are wrong?"""

import streamlit as st

from unischema.ui import widgets
from unischema.ui.judge import queues, saved, this_run

VIEWS = {
    "This run": this_run.show,
    "Blind pool": queues.pool,
    "Suspect facts": queues.suspect_facts,
    "Judgments": saved.show,
}

st.title("Judge")
VIEWS[widgets.tabs(list(VIEWS))]()
