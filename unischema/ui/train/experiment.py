"""What the ablation and the search share: a long job on the chosen settings, one per data set."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from unischema.errors import UnischemaError
from unischema.model.settings import Settings
from unischema.progress import Callback
from unischema.ui import progress, session
from unischema.ui.train.draft import Draft
from unischema.workspace import Dataset


def start_button(
    label: str, kind: str, dataset: Dataset, draft: Draft, work: Callable[[Settings, Callback], Any]
) -> None:
    job = session.find_job((kind, dataset.id))
    try:
        settings = None if draft.needs_download else draft.settings()
    except UnischemaError:  # the reason stands above the tabs
        settings = None
    clicked = st.button(label, type="primary", disabled=not settings or bool(job and job.active))
    if clicked and settings:
        # Trials are compared on held-out facts, even if the preset holds none out.
        tested = replace(settings, holdout=settings.holdout or None)
        session.start_job(
            (kind, dataset.id),
            kind.capitalize(),
            lambda watch: (dataset.revision, work(tested, watch)),
            heavy=True,
        )
        st.rerun()


def outcome(kind: str, dataset: Dataset, live: Callable[[Any], None] | None = None) -> Any:
    """The result on the facts as they are now, or None while its progress or failure is shown."""
    job = session.find_job((kind, dataset.id))
    if job is None:
        return None

    def detail() -> None:
        if live and job.interim is not None:
            live(job.interim)

    if job.active:
        progress.follow(job, "page", detail)
        return None
    if not job.succeeded:
        progress.show_failure(job)
        return None
    revision, result = job.result
    return result if revision == dataset.revision else None
