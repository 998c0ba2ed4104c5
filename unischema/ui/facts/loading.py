"""A load in the background, and the column picker for when the reader has to ask."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from unischema.facts.reading import ROLES, AmbiguousColumns
from unischema.progress import Callback
from unischema.ui import literal, progress, session, widgets
from unischema.workspace import Dataset

Load = Callable[..., Dataset]
"""Takes `columns` and `watch`."""
Named = dict[str, str | list[str]]
"""The roles of columns, by the name of their table."""

_KEY = "loading"
_MOST_COLUMNS = 40
_SKIP = ROLES[-1]


@dataclass(frozen=True, eq=False)
class _Question:
    """The reader's doubt about one table, and all that it takes to try again."""

    source: str
    cause: str
    preview: pd.DataFrame
    title: str
    load: Load
    columns: Named


def start(title: str, load: Load, columns: Named | None = None) -> None:
    def work(watch: Callback) -> Dataset | _Question:
        try:
            return load(columns=columns or None, watch=watch)
        except AmbiguousColumns as doubt:
            return _Question(doubt.source, doubt.cause, doubt.preview, title, load, columns or {})

    session.start_job(_KEY, title, work).wait(0.3)
    st.rerun()


def finish() -> None:
    """If a load has just made a data set, open its report and empty the uploaders."""
    job = session.find_job(_KEY)
    if job and job.succeeded and isinstance(job.result, Dataset):
        session.forget_job(_KEY)
        st.session_state["_loads"] = loads_done() + 1
        widgets.open_tab("Load report")
        st.rerun()


def dismiss() -> None:
    """Clear the failure or question of the last load."""
    if (job := session.find_job(_KEY)) and not job.active:
        session.forget_job(_KEY)


def loads_done() -> int:
    """Part of an uploader's key, so that its files are let go after a load."""
    return st.session_state.get("_loads", 0)


def status() -> None:
    """The load's progress, its question, or its failure."""
    job = session.find_job(_KEY)
    if job is None:
        return
    if job.active:
        progress.follow(job, "page")
    elif not job.succeeded:
        progress.show_failure(job)
    elif isinstance(job.result, _Question):
        _ask(job.result)
    else:
        finish()


def _guesses(preview: pd.DataFrame) -> dict[str, str]:
    """Each column's role: what its heading says, or else the next that a fact still lacks."""
    words = {heading: heading.lower() for heading in preview.columns[:_MOST_COLUMNS]}
    lacking = (role for role in ROLES[:3] if role not in words.values())
    return {name: word if word in ROLES else next(lacking, _SKIP) for name, word in words.items()}


def _ask(question: _Question) -> None:
    with st.container(border=True):
        st.subheader("What does each column hold?")
        st.text(f"The columns of {question.source} are unclear: {question.cause}.")
        st.dataframe(question.preview, hide_index=True)
        with st.container(horizontal=True):
            roles = [
                st.selectbox(
                    literal.sentence(heading),
                    ROLES,
                    index=ROLES.index(guess),
                    format_func=lambda role: "(leave out)" if role == _SKIP else role,
                    key=f"role {question.source} {at}",
                    width=150,
                )
                for at, (heading, guess) in enumerate(_guesses(question.preview).items())
            ]
        with st.container(horizontal=True):
            if st.button("Load with these columns", type="primary"):
                start(question.title, question.load, question.columns | {question.source: roles})
            st.button("Cancel", on_click=dismiss)
