"""What is in the data, and is it what I meant to load?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.facts import (
    add_tab,
    clean_tab,
    heading,
    load_job,
    overview_tab,
    report_tab,
    table_tab,
)

load_job.finish()
dataset = session.dataset()
if dataset is None:
    add_tab.welcome()
    st.stop()

with widgets.guard():
    heading.show(dataset)
tab = widgets.tabs(["Overview", "Table", "Clean", "Load report", "Add data"])
if tab == "Add data":
    add_tab.show()
    st.stop()

facts = session.workspace().facts(dataset.id)
if tab == "Overview":
    overview_tab.show(facts)
elif tab == "Table":
    table_tab.show(facts)
elif tab == "Clean":
    clean_tab.show(dataset, facts)
else:
    report_tab.show(dataset)
