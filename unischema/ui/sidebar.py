"""Beside every page: the current data set and run, and the jobs that are going on."""

from collections.abc import Callable, Sequence

import streamlit as st

from unischema.ui import literal, progress, session
from unischema.ui.widgets import guard
from unischema.workspace import Dataset, Run
from unischema.workspace.jobs import Job


def choices() -> None:
    space, dataset = session.workspace(), session.dataset()
    if dataset:
        _switch("Data set", space.datasets(), dataset, space.select_dataset)
        if run := session.run():
            _switch("Run", space.runs(dataset.id), run, space.select_run)
            if run.revision != dataset.revision:
                st.caption("The facts have changed since this run. Train again to use them.")
    if session.is_shared():
        st.caption("Your work on this server is private to this browser.")


def jobs(active: list[Job]) -> None:
    """Those going on. The end of a training is announced, since any page may be open then."""
    for job in st.session_state.get("_watched", []):
        if job.error:
            st.toast(literal.sentence(job.error), icon=":material/error:", duration="long")
        elif job.succeeded:
            st.toast(f"{literal.sentence(job.title)} is done.", icon=":material/check:")
    st.session_state["_watched"] = [job for job in active if job.heavy]
    for job in active:
        progress.follow(job, "sidebar")


def _switch(
    label: str,
    records: Sequence[Dataset | Run],
    current: Dataset | Run,
    select: Callable[[int], None],
) -> None:
    names = {record.id: record.name for record in (*records, current)}
    # A box keeps its label in the browser, so a renamed record needs a new one.
    key = f"_switch {label} {current.id} {current.name}"
    st.session_state[key] = current.id
    change = guard()(lambda: select(st.session_state[key]))
    st.selectbox(label, list(names), format_func=names.__getitem__, key=key, on_change=change)
