"""Choosing a bar, a point or a cell: by a click, or from a list. The URL holds the choice."""

from collections.abc import Mapping

import plotly.graph_objects as go
import streamlit as st

from unischema.ui import theme


def select(key: str, options: Mapping[str, str], placeholder: str) -> str | None:
    """One of the values in `options`, which gives each its label, or None."""
    box, value = f"_select {key}", st.query_params.get(key)
    st.session_state[box] = chosen = value if value in options else None
    st.selectbox(
        placeholder,
        list(options),
        index=None,
        format_func=lambda option: options.get(option, ""),
        key=box,
        placeholder=placeholder,
        on_change=lambda: put(key, st.session_state[box]),
        label_visibility="collapsed",
    )
    return chosen


def clickable_chart(
    figure: go.Figure, key: str, values: list[str], height: int, *, grow: bool = False
) -> None:
    """A click on the i-th point of a trace chooses `values[i]`."""
    chosen = st.query_params.get(key)
    # A new chart for each choice, so that the browser keeps no selection of its own.
    chart = f"_chart {key} {chosen}"

    def on_click() -> None:
        for point in st.session_state[chart]["selection"]["points"][:1]:
            value = values[point["point_index"]]
            put(key, None if value == chosen else value)

    if chosen in values:
        opacity = [1.0 if value == chosen else 0.4 for value in values]
        figure.update_traces(marker_opacity=opacity)
    figure.update_xaxes(fixedrange=True).update_yaxes(fixedrange=True)
    theme.show(
        figure, key=chart, height=height, grow=grow, on_select=on_click, selection_mode="points"
    )


def put(key: str, value: str | None) -> None:
    st.query_params.pop("having", None)
    if value is None:
        st.query_params.pop(key, None)
    else:
        st.query_params[key] = value
