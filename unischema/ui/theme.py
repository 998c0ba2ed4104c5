"""One colour for each thing, on every page, and the look that all charts share.

The colours are mid-tones, which show on light and dark pages alike. Those that appear side by side
(KB and text; true, false and unjudged; N, F and E) stay apart for colour-blind readers.
"""

import zlib
from typing import TYPE_CHECKING, Any

import streamlit as st

from unischema.model.registry import COMPONENTS

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator

KB, TEXT = "#2B87C8", "#E08E0B"
TRUE, FALSE, UNSURE, UNJUDGED = "#12A58C", "#D9541E", "#B07CC6", "#8C939D"
NEUTRAL = UNJUDGED
ACCENT = "#7A68D6"
FAINT = "rgba(140, 147, 157, 0.16)"
CHANCE = {"dash": "dot", "color": NEUTRAL, "width": 1.5}
"""The line at what a random order would get."""

KINDS = {"kb": KB, "text": TEXT}
KIND_NAMES = {"kb": "KB relation", "text": "Text pattern"}
LABELS = {"true": TRUE, "false": FALSE, "unsure": UNSURE, "unjudged": UNJUDGED}
SERIES = (KB, TEXT, TRUE, "#CC79A7", ACCENT, FALSE, "#8FA31E", "#56B4E9", "#A9744F", NEUTRAL)
"""For categories that have no colour of their own, such as runs or topics."""

_ROW_HEIGHT = 33


def component(name: str) -> str:
    """The colour of a component's letter, or of a fit such as `F by ALS` or `NFE`."""
    return COMPONENTS[name[0]].colour if name[:1] in COMPONENTS else NEUTRAL


def swatch(colour: str) -> str:
    """A square of that colour, for a legend in Markdown."""
    return f':color[■]{{foreground="{colour}"}}'


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def tall(height: int, key: str) -> "DeltaGenerator":
    """Room that grows with a large window, for one element with `height="stretch"`."""
    return st.container(height=height, border=False, key=f"tall-{zlib.crc32(key.encode())}")


def table(frame: "DataFrame", *, key: str, in_view: int, **options: Any) -> None:
    """`st.dataframe`, which scrolls past `in_view` rows, or past more in a large window."""
    if len(frame) <= in_view:
        st.dataframe(frame, key=key, hide_index=True, height="content", **options)
    else:
        with tall(_ROW_HEIGHT * (in_view + 1), key):
            st.dataframe(frame, key=key, hide_index=True, height="stretch", **options)


def show(
    figure: "Figure",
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
