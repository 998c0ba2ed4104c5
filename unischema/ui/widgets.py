"""Widgets that several pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import pandas as pd
import streamlit as st

from unischema.errors import UnischemaError
from unischema.facts import export
from unischema.ui import literal
from unischema.ui.pickers import (
    pair_label,
    pick_entity,
    pick_pair,
    pick_relation,
    picked_value,
    set_picked,
)

__all__ = [
    "count",
    "downloads",
    "file_name",
    "guard",
    "pair_label",
    "pick_entity",
    "pick_pair",
    "pick_relation",
    "picked_value",
    "set_picked",
]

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


def file_name(name: str, suffix: str) -> str:
    stem = "".join(letter if letter.isalnum() else " " for letter in name).split()
    return f"{'-'.join(stem)[:80] or 'unischema'}.{suffix}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "fact"), count(1200, "entity", "entities")
    ('1 fact', '1,200 entities')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
