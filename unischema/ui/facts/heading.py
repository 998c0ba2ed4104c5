"""The top of the Facts page: what can be done with the data set as a whole."""

from functools import partial

import streamlit as st

from unischema.ui import literal, session, widgets
from unischema.wording import count
from unischema.workspace import Dataset


def show(dataset: Dataset) -> None:
    space = session.workspace()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Facts")
        widgets.downloads(
            lambda: space.facts(dataset.id).to_frame(), dataset.name, rows=dataset.facts
        )
        widgets.rename(dataset, space.rename_dataset)
        if st.button("Delete", icon=":material/delete:", key=session.scoped("delete")):
            runs = count(len(space.runs(dataset.id)), "run")
            widgets.confirm_delete(
                f"the data set {literal.markdown(dataset.name)}, with its {runs} and its judgments",
                partial(_delete, dataset),
            )
        if st.button("Train", type="primary", icon=":material/arrow_forward:"):
            session.go_to("train")


def _delete(dataset: Dataset) -> None:
    for kind in ("training", "ablation", "search", "suspects"):
        session.forget_job((kind, dataset.id))
    session.workspace().delete_dataset(dataset.id)
