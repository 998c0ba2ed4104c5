"""A job on the page: its bar, its time left and Cancel."""

from collections.abc import Callable

import streamlit as st

from unischema.ui import literal
from unischema.workspace.jobs import JOBS, Job


def follow(job: Job, where: str, detail: Callable[[], None] | None = None) -> None:
    """Show an active job live, with any `detail` below it, and rerun the page when it ends."""

    @st.fragment(run_every=0.5)
    def live() -> None:
        if not job.active:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            fraction = min(max(job.progress.fraction, 0.0), 1.0)
            st.progress(fraction, f"**{literal.sentence(job.title)}** · {_status(job)}")
            if st.button("Cancel", key=f"cancel-{where}-{id(job)}"):
                job.cancel()
                st.rerun()
        if detail:
            detail()

    live()


def show_failure(job: Job) -> None:
    """Why a job ended without a result."""
    if job.error:
        st.error(literal.sentence(job.error))
    elif job.cancelled:
        st.info(f"{literal.sentence(job.title)}: cancelled.")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _status(job: Job) -> str:
    if ahead := JOBS.ahead_of(job):
        return f"Waiting for its turn, with {ahead} ahead"
    left = job.seconds_left
    time = "" if left is None else f" · about {duration(left)} left"
    return literal.sentence(job.progress.stage) + time
