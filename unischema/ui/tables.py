"""Tables whose rows can be clicked, and whose headings sort all rows, also those of other pages."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from unischema.ui import query, theme

_DESCENDING = "-"
_REVEAL = """<script>(function reveal(tries) {
  const grid = document.querySelector(".st-key-%s .dvn-scroller"), row = %d, height = %d;
  const isDrawn = grid && grid.scrollHeight >= (row + 1) * height;
  if (!isDrawn) return tries && setTimeout(reveal, 100, tries - 1);
  const top = row * height - grid.scrollTop;
  if (top < -height || top > grid.clientHeight - height) grid.scrollTop = (row - 2) * height;
})(50)</script>"""


def clickable(
    frame: pd.DataFrame,
    choose: Callable[[int], None] | None,
    *,
    key: str,
    in_view: int,
    chosen: int | None = None,
    paged: bool = False,
    **options: Any,
) -> None:
    """Call `choose` with a clicked row's position. The row `chosen` is marked, if there is one.

    A `paged` frame is one page of a longer table. The address then holds the `sort`, and the
    caller applies it to the whole table with `sorted_positions`.
    """
    sort_key, renewals = f"_sort {key}", f"_renewals {key}"
    sort = st.query_params.get("sort", "") if paged else st.session_state.get(sort_key, "")
    order = np.arange(len(frame)) if paged else sorted_positions(frame, sort)
    # The browser keeps a selected cell, or an unticked row, until it gets a new table.
    key = f"{key} {sort} {st.session_state.get(renewals, 0)}"

    def on_click() -> None:
        selection = st.session_state[key]["selection"]
        clicked = [*(row for row, _ in selection["cells"]), *selection["rows"]]
        if chosen is None or not clicked or selection["columns"]:
            st.session_state[renewals] = st.session_state.get(renewals, 0) + 1
        for column in selection["columns"]:
            following = {column: _DESCENDING + column, _DESCENDING + column: ""}.get(sort, column)
            if paged:
                query.put(sort=following, fact=None)
            else:
                st.session_state[sort_key] = following
            return
        if clicked and choose:
            choose(int(order[clicked[0]]))

    # Streamlit selects a row only by its tick box, so a cell stands for its row. Selecting columns
    # turns the browser's own sorting off, which knows of one page and moves the selection.
    rows = [] if chosen is None else np.flatnonzero(order == chosen).tolist()
    st.session_state[key] = {"selection": {"rows": rows, "cells": [], "columns": []}}
    modes: Any = ["single-column"] + ["single-cell"] * bool(choose) + ["single-row"] * len(rows)
    options["column_config"] = _with_arrow(options.get("column_config", {}), sort)
    theme.table(
        frame.iloc[order],
        key=key,
        in_view=in_view,
        on_select=on_click,
        selection_mode=modes,
        **options,
    )
    if rows and rows[0] >= in_view:  # Streamlit does not scroll to a row that it selects
        script = _REVEAL % (theme.tall_key(key), rows[0], theme.ROW_HEIGHT)
        with st.container(key=f"unseen-{theme.tall_key(key)}"):
            st.html(script, unsafe_allow_javascript=True)


def sort_column(sort: str) -> str:
    return sort.removeprefix(_DESCENDING)


def sorted_positions(frame: pd.DataFrame, sort: str) -> np.ndarray:
    """The rows in the order that `sort` names. Names sort in any letter case, and blanks go last.

    >>> sorted_positions(pd.DataFrame({"name": ["b", "", "C", "a"]}), "-name").tolist()
    [2, 0, 3, 1]
    """
    if (column := sort_column(sort)) not in frame:
        return np.arange(len(frame))
    values = frame[column].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(values):
        text = values.astype("str").str.lower()
        values = text.mask(text.isin(["", "[]"]))
    return values.sort_values(ascending=column == sort, kind="stable").index.to_numpy()


def _with_arrow(columns: dict[str, Any], sort: str) -> dict[str, Any]:
    if not (name := sort_column(sort)):
        return columns
    column = columns.get(name, name)
    column = {"label": column} if isinstance(column, str) else column
    arrow = "↑" if name == sort else "↓"
    return columns | {name: column | {"label": f"{arrow} {column['label'] or name}"}}


def share_column(title: str, help: str | None = None, colour: str | None = None) -> Any:
    """A bar from 0 to 1."""
    return st.column_config.ProgressColumn(
        title, help=help, format="%.2f", min_value=0, max_value=1, width=95, color=colour
    )
