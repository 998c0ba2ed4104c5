"""What the ablation and the search share: a long job on the chosen settings, and its results."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from unischema.errors import UnischemaError
from unischema.model.settings import Settings
from unischema.progress import Callback
from unischema.ui import job_status, session, widgets
from unischema.ui.train.draft import Draft
from unischema.workspace.experiments import Experiment, Experiments


def start_button(
    label: str, experiments: Experiments, draft: Draft, work: Callable[[Settings, Callback], object]
) -> None:
    key = experiments.kind, experiments.dataset.id
    job = session.find_job(key)
    try:
        settings = None if draft.needs_download else draft.settings()
    except UnischemaError:  # the reason stands above the tabs
        settings = None
    is_blocked = not settings or bool(job and job.active)
    clicked = st.button(label, type="primary", disabled=is_blocked, key=session.scoped(label))
    if clicked and settings:
        # Trials are compared on held-out facts, even if the preset holds none out.
        tested = replace(settings, holdout=settings.holdout or None)
        title = experiments.kind.capitalize()
        session.start_job(key, title, lambda watch: work(tested, watch), heavy=True)
        st.rerun()


def outcome(
    experiments: Experiments, live: Callable[[pd.DataFrame], None] | None = None
) -> Experiment | None:
    """The result that the user chose, by default the newest. While a job runs, its progress."""
    job = session.find_job((experiments.kind, experiments.dataset.id))

    def so_far() -> None:
        for newest in experiments.all()[:1]:
            if live and job and newest.created > job.created:
                live(newest.table)

    if job:
        if job.active:
            job_status.follow(job, "page", so_far)
            return None
        job_status.show_failure(job)
    if not (stored := experiments.all()):
        return None
    chosen = stored[0]
    if len(stored) > 1:
        labels = [_label(result, len(stored) - place) for place, result in enumerate(stored)]
        key = f"_result {experiments.kind} {stored[0].id}"
        chosen = stored[labels.index(st.selectbox("Result", labels, key=key, width=360))]
    if chosen.revision != experiments.dataset.revision:
        st.caption("The facts have changed since this result.")
    return chosen


def _label(result: Experiment, number: int) -> str:
    time = f"{widgets.local_time(result.created):%d %b, %H:%M}"
    return f"{number}: {time}" + ", stopped early" * (not result.finished)
