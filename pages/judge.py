"""Which predictions are right, and which observed facts are wrong?"""

import streamlit as st

from unischema.ui import widgets
from unischema.ui.judge import predictions, queues, saved

VIEWS = {
    "This run": predictions.show,
    "Blind pool": queues.pool,
    "Suspect facts": queues.suspect_facts,
    "Judgments": saved.show,
}

st.title("Judge")
VIEWS[widgets.tabs(list(VIEWS))]()
