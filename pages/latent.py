"""What has the model learnt to be alike, and what to follow from what?"""

import streamlit as st

from unischema.analysis.topics import has_topics
from unischema.ui import session, widgets
from unischema.ui.latent import implications_tab, neighbours_tab, topics_tab

title, tabs = st.columns([1, 3])
title.title("Latent space")
_, model = session.need_run()
views = {"Neighbours": neighbours_tab.show, "Implications": implications_tab.show}
if has_topics(model):
    views = {"Topics": topics_tab.show} | views
with tabs:
    show = views[widgets.tabs(list(views))]
show(model)
