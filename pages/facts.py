"""What is in the data, and is it what I meant to load?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.facts import adding, cleaning, heading, loading, overview, report, table

loading.finish()
dataset = session.dataset()
if dataset is None:
    adding.welcome()
    st.stop()

with widgets.guard():
    heading.show(dataset)
tab = widgets.tabs(["Overview", "Table", "Clean", "Load report", "Add data"])
if tab == "Add data":
    adding.show()
    st.stop()

facts = session.workspace().facts(dataset.id)
if tab == "Overview":
    overview.show(facts)
elif tab == "Table":
    table.show(facts)
elif tab == "Clean":
    cleaning.show(dataset, facts)
else:
    report.show(dataset)
