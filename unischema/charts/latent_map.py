"""A map of relations, pairs or entities, with as many labels as fit."""

from collections.abc import Iterable, Sequence
from typing import Literal
from unicodedata import east_asian_width

import numpy as np
import plotly.graph_objects as go

from unischema.analysis import maps
from unischema.analysis.catalogue import relation_labels
from unischema.analysis.neighbours import item_named, nearest, showcase
from unischema.analysis.spaces import Space, space_of
from unischema.charts import style
from unischema.charts.escaping import escaped, shortened
from unischema.errors import UnischemaError
from unischema.facts.table import KB, TEXT
from unischema.model.model import Model
from unischema.wording import count

NEIGHBOURS = 25
"""This many of the selection's nearest stand out on the map."""
_MOST_COLOURS = 6
_MOST_LABELS, _LABEL_LENGTH, _FONT_SIZE = 24, 28, 12
_SMALLEST = np.array([380, 340])
"""The pixels of the smallest map that a page draws. Labels that fit on it fit on any larger one."""
_LINE_HEIGHT, _CLEARANCE = 19, 13
"""A label's height, and how far its middle is from its point, in pixels."""
_BORDER = 0.07


def plot_map(
    model: Model,
    *,
    relation: str | None = None,
    pair: Sequence[str] | None = None,
    entity: str | None = None,
    method: Literal["nearby", "pca", "tsne"] = "nearby",
    colour: Literal["kind", "relation"] = "kind",
    min_support: int | None = None,
) -> go.Figure:
    """Draw a map of latent space around one relation, pair or entity.

    Args:
        model: A trained model.
        relation: The relation to mark, by name or by label. If nothing is named, the map opens on
            a relation with close neighbours.
        pair: Or the pair to mark, as its names.
        entity: Or the entity to mark.
        method: `nearby` is PCA of the selection and its 80 nearest. `pca` and `tsne` arrange the
            2,000 items with the most facts; `tsne` takes some seconds.
        colour: `kind` tells the KB from text, and `relation` shows each point's main KB relation.
        min_support: As in `neighbors`.

    Returns:
        A Plotly figure. Hovering over a point names it.
    """
    if method not in ("nearby", "pca", "tsne"):
        raise UnischemaError(f"There is no method {method!r}. Choose nearby, pca or tsne.")
    if colour not in ("kind", "relation"):
        raise UnischemaError(f"A map has no colour {colour!r}. Choose kind or relation.")
    if relation is None and pair is None and entity is None:
        item = showcase(space := space_of(model, "relation"))
    else:
        space, item = item_named(model, relation, pair, entity)
    if method == "nearby":
        drawn = maps.local_map(space, item, min_support)
    else:
        drawn = maps.pca_map(space) if method == "pca" else maps.tsne_map(space)
    marked = np.r_[item, nearest(space, item, NEIGHBOURS, min_support)[0]]
    return map_figure(space, drawn, marked, by_relation=colour == "relation")


def map_figure(space: Space, drawn: maps.Map, marked: np.ndarray, by_relation: bool) -> go.Figure:
    """`marked` holds the selected item, then its neighbours. A point's `customdata` is its id."""
    drawn = drawn.including(space, marked)
    ids, support = drawn.ids, space.support[drawn.ids]
    low, high = drawn.points.min(axis=0), drawn.points.max(axis=0)
    points = (drawn.points - low) / np.maximum(high - low, 1e-9)
    points = (_BORDER + (1 - 2 * _BORDER) * points).astype(float).round(4)
    names = space.labels(ids)
    hover = np.array(
        [f"{escaped(n, 80)}<br>{count(s, 'fact')}" for n, s in zip(names, support, strict=True)]
    )
    is_near = np.isin(ids, marked)
    sizes = (
        (7 if len(ids) < 300 else 4) + 6 * np.sqrt(support / max(support.max(), 1)) + 2 * is_near
    )
    traces = [
        {
            "x": points[members, 0],
            "y": points[members, 1],
            "name": escaped(name, 22),
            "mode": "markers",
            "marker": {
                "color": colour,
                "size": sizes[members].round(1),
                "opacity": np.where(is_near[members], 1, 0.4),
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
    ring = {"symbol": "circle-open", "size": 20, "color": style.ACCENT, "line": {"width": 3}}
    traces.append(
        {"x": points[first[:1], 0], "y": points[first[:1], 1], "marker": ring, "mode": "markers"}
        | {"hoverinfo": "skip", "showlegend": False}
    )
    # The nearest neighbours are labelled first, and then the items with the most facts.
    wanted = dict.fromkeys([*first[:12], *np.argsort(-support, kind="stable")[:400].tolist()])
    axis = {"visible": False, "range": [0, 1]}
    layout = {
        "height": 520,
        "xaxis": axis,
        "yaxis": axis,
        "dragmode": "pan",
        "legend": {"itemsizing": "constant", "y": 0, "yanchor": "top"},
        "annotations": _labels(wanted, points, names),
    }
    return style.figure(traces, layout)


def _groups(space: Space, ids: np.ndarray, by_relation: bool) -> list[tuple[str, str, np.ndarray]]:
    """The name, colour and members of each entry of the legend."""
    if not by_relation:
        kinds = maps.kinds_of(space, ids)
        names = (
            style.KIND_NAMES if space.what == "relation" else {KB: "In the KB", TEXT: "Text only"}
        )
        return [(names[kind], style.KINDS[kind], kinds == kind) for kind in (TEXT, KB)]
    main = maps.main_relations(space, ids, _MOST_COLOURS)
    return [("Other", style.NEUTRAL, main < 0)] + [
        (relation_labels(space.facts)[relation], colour, main == relation)
        for relation, colour in zip(np.unique(main[main >= 0]), style.SERIES[2:], strict=False)
    ]


def _labels(wanted: Iterable[int], points: np.ndarray, names: list[str]) -> list[dict]:
    """A label above or below each point, unless both places are taken. The first is in bold."""
    labels: list[dict] = []
    taken: list[tuple[float, float, float, float]] = []
    for at in wanted:
        text, (x, y) = shortened(names[at], _LABEL_LENGTH), points[at] * _SMALLEST
        width = _width(text) * (1 if labels else 1.1)
        # Near an edge, the label moves sideways to stay on the map.
        shift = float(np.clip(x, width / 2, _SMALLEST[0] - width / 2) - x)
        for rise in (_CLEARANCE, -_CLEARANCE) if labels else (_CLEARANCE + 6,):
            if not any(
                _collide(x, shift, (width + other_width) / 2, other_x, other_shift)
                and _collide(y, rise, _LINE_HEIGHT, other_y, label["yshift"])
                for (other_x, other_y, other_shift, other_width), label in zip(
                    taken, labels, strict=True
                )
            ):
                taken.append((x, y, shift, width))
                labels.append(
                    {"text": escaped(text) if labels else f"<b>{escaped(text)}</b>"}
                    | {"x": points[at, 0], "y": points[at, 1], "xshift": shift, "yshift": rise}
                    | {"showarrow": False, "font": {"size": _FONT_SIZE, "shadow": "auto"}}
                )
                break
        if len(labels) == _MOST_LABELS:
            break
    return labels


def _collide(place: float, shift: float, room: float, other: float, other_shift: float) -> bool:
    """Whether two labels come closer than `room` along one axis, on this or any larger map.

    A larger map moves their points apart, while each label keeps its shift in pixels.
    """
    direction = 1 if place >= other else -1
    return direction * (place + shift - other - other_shift) < room


def _width(text: str) -> float:
    """In pixels, erring on the wide side, since the font is the browser's."""
    ems = sum(
        1.05
        if east_asian_width(letter) in "WF" or letter in "MWmw…"
        else 0.5 + 0.2 * letter.isupper()
        for letter in text
    )
    return _FONT_SIZE * (ems + 0.5)
