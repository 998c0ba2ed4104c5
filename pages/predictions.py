"""Which missing facts does the model believe, and why?"""

import streamlit as st

from unischema.ui import session
from unischema.ui.predictions import asking, results

heading = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
heading.title("Predictions", width="content")
_, model = session.need_run()
with heading:
    ask = asking.choose_way(model.facts)
if asked := ask(model):
    results.show(asked)
