"""One colour for each thing, in every chart and on every page, and the look that charts share.

The colours are mid-tones, which show on light and dark pages alike. Those that appear side by side
(KB and text; true, false and unjudged) stay apart for colour-blind readers.
"""

from typing import Any

import plotly.graph_objects as go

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


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def figure(traces: list[Any], layout: dict[str, Any]) -> go.Figure:
    """A figure with the shared look, wherever `layout` does not say otherwise."""
    shared = {
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0},
        "hoverlabel": {"align": "left", "namelength": -1},
    }
    axis = {"gridcolor": FAINT, "zerolinecolor": translucent(NEUTRAL, 0.4), "automargin": True}
    shared |= {name: axis for name in layout if name.startswith(("xaxis", "yaxis"))}
    merged = {name: values | layout.get(name, {}) for name, values in shared.items()}
    return go.Figure(traces, {"plot_bgcolor": "rgba(0, 0, 0, 0)"} | layout | merged)
