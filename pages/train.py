"""Which model should be trained, and how good did it turn out?"""

import streamlit as st

from unischema.ui import session, widgets
from unischema.ui.train import ablation, results, runs, searching, settings_form
from unischema.ui.train.draft import Draft

st.title("Train")
if session.dataset() is None:
    runs.upload()
dataset = session.need_dataset()
draft = Draft.current(session.need_facts())

has_results = session.training() or session.run()
settings_form.start_row(dataset, draft)
tab = widgets.tabs(
    ["Components", "Results", "Runs", "Ablation", "Find good settings"],
    first="Results" if has_results else "Components",
)
if tab == "Components":
    settings_form.components(draft)
    settings_form.expert_settings(draft)
elif tab == "Results":
    results.show()
elif tab == "Runs":
    runs.show(dataset)
elif tab == "Ablation":
    ablation.show(dataset, draft)
else:
    searching.show(dataset, draft)
