"""Beside every page: the current data set and run, and the jobs that are going on."""

from collections.abc import Callable, Sequence

import streamlit as st

from unischema.ui import progress, session
from unischema.ui.widgets import guard
from unischema.workspace import Dataset, Run
from unischema.workspace.jobs import JOBS


def choices() -> None:
    space, dataset = session.workspace(), session.dataset()
    if dataset:
        _switch("Data set", space.datasets(), dataset, space.select_dataset)
        if run := space.current_run():
            _switch("Run", space.runs(dataset.id), run, space.select_run)
            if run.revision != dataset.revision:
                st.caption("The facts have changed since this run. Train again to use them.")
    if session.is_shared():
        st.caption("Your work on this server is private to this browser.")


def jobs() -> None:
    for job in JOBS.active(session.workspace().folder):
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
