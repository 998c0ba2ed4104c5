"""Which missing facts does the model believe, and why?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.predictions import asking, ranked_table

title, tabs = st.columns([1, 3])
title.title("Predictions")
_, model = session.need_run()
asking.follow_earlier_link()
with tabs:
    ask = asking.TABS[widgets.tabs(list(asking.TABS))]
if asked := ask(model):
    ranked_table.show(asked)
