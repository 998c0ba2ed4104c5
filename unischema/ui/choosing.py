"""Choosing by one click: among a few options, or among the rows of a table."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from unischema.ui import theme

Option = TypeVar("Option", bound=str)


def choice(label: str, options: list[Option], key: str, *, labelled: bool = False) -> Option:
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


def clickable(
    frame: pd.DataFrame,
    choose: Callable[[int], None],
    *,
    key: str,
    in_view: int,
    chosen: int | None = None,
    **options: Any,
) -> None:
    """Call `choose` with a clicked row's position. The row `chosen` is marked, if there is one."""
    # The browser keeps a selected cell, or an unticked row, until it gets a new table.
    renewals = f"_renewals {key}"
    key = f"{key} {st.session_state.get(renewals, 0)}"

    def on_click() -> None:
        selection = st.session_state[key]["selection"]
        clicked = [*(row for row, _ in selection["cells"]), *selection["rows"]]
        if chosen is None or not clicked:
            st.session_state[renewals] = st.session_state.get(renewals, 0) + 1
        if clicked:
            choose(clicked[0])

    # Streamlit selects a row only by its tick box, so a cell stands for its row.
    rows = [] if chosen is None else [chosen]
    st.session_state[key] = {"selection": {"rows": rows, "cells": []}}
    modes: Any = ["single-cell", "single-row"] if rows else ["single-cell"]
    theme.table(
        frame, key=key, in_view=in_view, on_select=on_click, selection_mode=modes, **options
    )


def share_column(title: str, help: str | None = None, colour: str | None = None) -> Any:
    """A bar from 0 to 1."""
    return st.column_config.ProgressColumn(
        title, help=help, format="%.2f", min_value=0, max_value=1, width=95, color=colour
    )
