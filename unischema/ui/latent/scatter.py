"""A map as a chart, with as many labels as fit."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis import maps
from unischema.analysis.catalogue import relation_labels
from unischema.analysis.spaces import Space
from unischema.facts.table import KB, TEXT
from unischema.ui import literal, theme

_MOST_COLOURS = 6
_MOST_LABELS, _LABEL_LENGTH = 30, 30
_LETTER, _LINE = 0.0145, 0.06
"""The room that a label takes on a small screen, as shares of the map's sides."""


def figure(space: Space, drawn: maps.Map, marked: np.ndarray, by_relation: bool) -> go.Figure:
    """`marked` holds the selected item, then its neighbours."""
    ids, support = drawn.ids, space.support[drawn.ids]
    low, high = drawn.points.min(axis=0), drawn.points.max(axis=0)
    points = ((drawn.points - low) / np.maximum(high - low, 1e-9)).astype(float).round(4)
    names = space.labels(ids)
    hover = np.array(
        [f"{literal.plotly(n, 80)}<br>{s:,} facts" for n, s in zip(names, support, strict=True)]
    )
    is_near = np.isin(ids, marked)
    sizes = (
        (7 if len(ids) < 300 else 4) + 6 * np.sqrt(support / max(support.max(), 1)) + 2 * is_near
    )
    traces = [
        {
            "x": points[members, 0],
            "y": points[members, 1],
            "name": literal.plotly(name, 22),
            "mode": "markers",
            "marker": {
                "color": colour,
                "size": sizes[members].round(1),
                "opacity": np.where(is_near[members], 1, 0.5),
                "line": {"width": 0},
            },
            "hovertext": hover[members],
            "hoverinfo": "text",
            "customdata": ids[members, None].tolist(),
        }
        for name, colour, members in _groups(space, ids, by_relation)
        if members.any()
    ]
    first = [int(np.flatnonzero(ids == item)[0]) for item in marked]
    # A few neighbours, then landmarks from all over the map.
    places = _fitting([*first[:8], *np.argsort(-support, kind="stable")[:400]], points, names)
    texts = [literal.plotly(names[at], _LABEL_LENGTH) for at in places]
    ring = {"symbol": "circle-open", "size": 20, "color": theme.ACCENT, "line": {"width": 3}}
    ink = "#FAFAFA" if st.context.theme.type == "dark" else "#31333F"
    quiet = {"hoverinfo": "skip", "showlegend": False}
    traces += [
        {"x": points[first[:1], 0], "y": points[first[:1], 1], "marker": ring, "mode": "markers"}
        | quiet,
        {
            "x": points[places, 0],
            "y": points[places, 1],
            "mode": "markers+text",
            "marker": {"size": 8, "opacity": 0},
            "text": [f"<b>{texts[0]}</b>", *texts[1:]],
            "textposition": [_SIDES[_side(x)] for x in points[places, 0]],
            "textfont": {"color": ink, "shadow": "auto"},
            "cliponaxis": False,
        }
        | quiet,
    ]
    axis = {"visible": False, "range": [-0.05, 1.08]}
    legend = {"itemsizing": "constant", "orientation": "h", "y": 0, "yanchor": "top"}
    layout = {"xaxis": axis, "yaxis": axis, "dragmode": "pan", "legend": legend}
    return go.Figure(traces, layout)


def _groups(space: Space, ids: np.ndarray, by_relation: bool) -> list[tuple[str, str, np.ndarray]]:
    """The name, colour and members of each entry of the legend."""
    if not by_relation:
        kinds = maps.kinds_of(space, ids)
        names = (
            theme.KIND_NAMES if space.what == "relation" else {KB: "In the KB", TEXT: "Text only"}
        )
        return [(names[kind], theme.KINDS[kind], kinds == kind) for kind in (TEXT, KB)]
    main = maps.main_relations(space, ids, _MOST_COLOURS)
    return [("Other", theme.NEUTRAL, main < 0)] + [
        (relation_labels(space.facts)[relation], colour, main == relation)
        for relation, colour in zip(np.unique(main[main >= 0]), theme.SERIES[2:], strict=False)
    ]


_SIDES = {0.0: "top right", 0.5: "top center", 1.0: "top left"}


def _side(x: float) -> float:
    """The share of a label that lies left of its point, so that it stays on the map."""
    return 0.0 if x < 0.2 else 1.0 if x > 0.8 else 0.5


def _fitting(wanted: list[int], points: np.ndarray, names: list[str]) -> list[int]:
    """Those of `wanted` whose labels overlap no earlier one."""
    taken: dict[int, tuple[float, float, float]] = {}
    for at in wanted:
        x, y = points[at].tolist()
        width = _LETTER * (min(len(names[at]), _LABEL_LENGTH) + 2)
        start = x - width * _side(x)
        if len(taken) < _MOST_LABELS and not any(
            abs(y - level) < _LINE and start < right and left < start + width
            for left, right, level in taken.values()
        ):
            taken[at] = start, start + width, y
    return list(taken)
