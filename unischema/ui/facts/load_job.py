"""A load in the background, and what the page does when it ends."""

from collections.abc import Callable

import streamlit as st

from unischema.ui import job_status, session, widgets
from unischema.workspace import Dataset

_KEY = "loading"


def start(title: str, load: Callable[..., Dataset]) -> None:
    """`load` takes `watch`."""
    session.start_job(_KEY, title, lambda watch: load(watch=watch)).wait(0.3)
    st.rerun()


def finish() -> None:
    """If a load has just made a data set, open its report and empty the uploaders."""
    job = session.find_job(_KEY)
    if job and job in session.tab().followed and job.succeeded and isinstance(job.result, Dataset):
        session.forget_job(_KEY)
        st.session_state["_loads"] = loads_done() + 1
        widgets.open_tab("Load report")
        st.rerun()


def dismiss() -> None:
    """Clear the failure of the last load."""
    if (job := session.find_job(_KEY)) and not job.active:
        session.forget_job(_KEY)


def loads_done() -> int:
    """Part of an uploader's key, so that its files are let go after a load."""
    return st.session_state.get("_loads", 0)


def status() -> None:
    """The load's progress, or its failure."""
    job = session.find_job(_KEY)
    if job is None:
        return
    if job.active:
        session.tab().follow(job)
        job_status.follow(job, "page")
    elif not job.succeeded:
        job_status.show_failure(job)
    else:
        finish()
