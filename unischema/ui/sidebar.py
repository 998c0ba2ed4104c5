"""Beside every page: the links, the current data set and run, and the jobs that are going on."""

from collections.abc import Sequence

import streamlit as st

from unischema.ui import job_status, literal, session
from unischema.workspace import Dataset, Run
from unischema.workspace.jobs import Job


def navigation() -> None:
    """Streamlit's own links would drop the data set and the run from the address."""
    with st.container(key="navigation", gap=None):
        for name in session.PAGES:
            session.link(name)


def choices() -> None:
    space, dataset, run = session.workspace(), session.dataset(), session.run()
    _switch("Data set", space.datasets(), dataset)
    if dataset:
        _switch("Run", space.runs(dataset.id), run)
        if run and run.revision != dataset.revision:
            st.caption("The facts have changed since this run. Train again to use them.")
    if session.is_shared():
        st.caption("Your work on this server is private to this browser.")


def jobs(active: list[Job]) -> None:
    """Show the active jobs, and announce the end of a training on whatever page is open."""
    for job in st.session_state.get("_watched", []):
        if job.error:
            st.toast(literal.sentence(job.error), icon=":material/error:", duration="long")
        elif job.succeeded:
            st.toast(f"{literal.sentence(job.title)} is done.", icon=":material/check:")
    st.session_state["_watched"] = [job for job in active if job.heavy]
    for job in active:
        job_status.follow(job, "sidebar")


def _switch(label: str, records: Sequence[Dataset | Run], current: Dataset | Run | None) -> None:
    if not records:
        return
    by_id = {record.id: record for record in (*records, current) if record}
    # The box has no callback, which a late message could fire. Each choice and each new name gets
    # a new box, so that the value of an earlier one is never read again.
    chosen = st.selectbox(
        label,
        list(by_id),
        index=list(by_id).index(current.id) if current else None,
        format_func=lambda number: by_id[number].name,
        key=f"_switch {label} {session.tab().changes} {current and current.name}",
    )
    if chosen is not None and (current is None or chosen != current.id):
        session.tab().select(by_id[chosen])
        st.rerun()
