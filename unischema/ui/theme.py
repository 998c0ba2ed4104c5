"""The look of tables and charts on a page. The colours are those of `charts.style`."""

import zlib
from typing import TYPE_CHECKING, Any

import streamlit as st

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator

ROW_HEIGHT = 33


def swatch(colour: str) -> str:
    """A square of that colour, for a legend in Markdown."""
    return f':color[■]{{foreground="{colour}"}}'


def tall(height: int, key: str) -> DeltaGenerator:
    """Room that grows with a large window, for one element with `height="stretch"`."""
    return st.container(height=height, border=False, key=tall_key(key))


def tall_key(key: str) -> str:
    return f"tall-{zlib.crc32(key.encode())}"


def table(frame: DataFrame, *, key: str, in_view: int, **options: Any) -> None:
    """`st.dataframe`, which scrolls past `in_view` rows, or past more in a large window."""
    if len(frame) <= in_view:
        st.dataframe(frame, key=key, hide_index=True, height="content", **options)
    else:
        with tall(ROW_HEIGHT * (in_view + 1), key):
            st.dataframe(frame, key=key, hide_index=True, height="stretch", **options)


def show(
    figure: Figure,
    *,
    key: str | None = None,
    height: int | None = None,
    grow: bool = False,
    zoom: bool = False,
    **options: Any,
) -> Any:
    """Draw a chart. What the figure sets itself stays, and `options` go to `st.plotly_chart`.

    With `grow`, a large window makes it taller than `height`.
    """
    layout = figure.layout
    common = {
        "margin": {"l": 8, "r": 8, "t": 36 if layout.title.text else 8, "b": 8},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0},
        "hoverlabel": {"align": "left", "namelength": -1},
    }
    if layout.legend.y is not None:
        del common["legend"]
    # Assigning is several times faster than `update_layout`.
    own = layout.to_plotly_json()
    for name, values in common.items():
        layout[name] = values | own.get(name, {})
    layout.height = height or layout.height or 320
    # Streamlit's own grey is too faint for labels.
    layout.font.color = "#FAFAFA" if st.context.theme.type == "dark" else "#31333F"
    if not zoom and layout.dragmode is None:
        layout.dragmode = False
    config = {
        "displayModeBar": "hover" if zoom else False,
        "scrollZoom": zoom,
        "displaylogo": False,
    }
    place = tall(layout.height, key or "") if grow else st
    options |= {"config": config | options.get("config", {})}
    return place.plotly_chart(figure, key=key, height="stretch" if grow else "content", **options)
