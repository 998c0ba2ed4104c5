"""Widgets that several pages share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

import pandas as pd
import streamlit as st

from unischema.errors import UnischemaError
from unischema.facts import export
from unischema.facts.reading import Upload
from unischema.ui import literal, query, session
from unischema.workspace import Dataset, Run
from unischema.workspace.naming import NAME_LENGTH

_FORMATS: dict[str, tuple[str, Callable[[pd.DataFrame], bytes], str]] = {
    "csv": ("CSV", export.to_csv, "text/csv"),
    "xlsx": (
        "Excel",
        export.to_xlsx,
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
    "tsv": ("TSV", export.to_tsv, "text/tab-separated-values"),
}


@contextmanager
def guard() -> Iterator[None]:
    """Show a user's mistake as a plain message, and go on after the block.

    The router guards each page. Callbacks, fragments and dialogs run outside it and need their own.
    """
    try:
        yield
    except UnischemaError as error:
        st.error(literal.sentence(str(error)))


def downloads(
    make_frame: Callable[[], pd.DataFrame],
    name: str,
    *,
    label: str = "Download",
    key: str | None = None,
    rows: int | None = None,
) -> None:
    """One button that offers a table in each format, with every name kept as text.

    `make_frame` runs on the click, on another thread, so it must not call `st` or `session`.
    Give `rows` if there may be more than a sheet holds.
    """

    def make(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(make_frame())

    with st.popover(label, icon=":material/download:", key=f"download-{key or name}"):
        for suffix, (title, write, mime) in _FORMATS.items():
            too_long = suffix == "xlsx" and (rows or 0) > export.XLSX_ROWS
            st.download_button(
                title,
                partial(make, write),
                file_name(name, suffix),
                mime,
                key=f"download-{key or name}-{suffix}",
                help="There are more rows than a sheet holds." if too_long else None,
                on_click="ignore",
                disabled=too_long,
                width="stretch",
            )
        st.caption("For a spreadsheet, take CSV or Excel. TSV is for programs.")


def uploads(label: str, *, key: str, several: bool = True) -> list[Upload]:
    """The files of an uploader, which on a shared server takes only small ones."""
    limit = session.upload_limit()
    given = st.file_uploader(label, accept_multiple_files=several, key=key, max_upload_size=limit)
    files = given if isinstance(given, list) else [given]
    return [Upload(file.name, file.getvalue()) for file in files if file]


def choice[Option: str](
    label: str, options: list[Option], key: str, *, labelled: bool = False
) -> Option:
    """One of a few options, by default the first. The URL holds it."""
    chosen = st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        key=key,
        bind="query-params",
        label_visibility="visible" if labelled else "collapsed",
    )
    return chosen or options[0]


def tabs(names: Sequence[str], *, first: str | None = None) -> str:
    """A row of tabs whose choice is in the URL. The page draws the open one, and only that."""
    asked = st.query_params.get("tab", "")
    chosen = asked if asked in names else first or names[0]
    key = f"_tabs {names[0]}"
    st.session_state[key] = chosen
    if first:  # it depends on the workspace, and the tab must stay when that changes
        st.query_params["tab"] = chosen
    st.tabs(names, key=key, on_change=lambda: open_tab(st.session_state[key]))
    return chosen


def open_tab(name: str) -> None:
    """From a callback, or before `tabs` is drawn."""
    query.put(tab=name, fact=None, sort=None)


def rename(record: Dataset | Run, save: Callable[[int, str], None]) -> None:
    """A button that asks for a new name, and gives `save` the record's id and that name."""
    if st.button("Rename", icon=":material/edit:", key=f"rename {record.key}"):
        _ask_name(record.name, partial(save, record.id))


@st.dialog("Rename")
def _ask_name(name: str, save: Callable[[str], None]) -> None:
    with st.form("rename", border=False), guard():
        new = st.text_input("New name", name, max_chars=NAME_LENGTH)
        if st.form_submit_button("Save", type="primary"):
            save(new)
            st.rerun()


@st.dialog("Delete for good?")
def confirm_delete(what: str, delete: Callable[[], None]) -> None:
    """`what` is Markdown that says all that would be lost."""
    st.markdown(f"This deletes {what}. It cannot be undone.")
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if st.button("Yes, delete", type="primary"):
            with guard():
                delete()
                session.tab().drop_missing()
                st.rerun()


def local_time(timestamp: float) -> datetime:
    """As the browser's clock would show it."""
    offset = timedelta(minutes=st.context.timezone_offset or 0)
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None) - offset


def file_name(name: str, suffix: str) -> str:
    stem = "".join(letter if letter.isalnum() else " " for letter in name).split()
    return f"{'-'.join(stem)[:80] or 'unischema'}.{suffix}"
