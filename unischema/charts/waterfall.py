"""A score as a waterfall of its components' shares."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from unischema.analysis.explanation import Explanation
from unischema.charts import style
from unischema.charts.escaping import all_escaped, escaped
from unischema.model.registry import COMPONENTS

_MOST_REASONS = 6
_ROW_HEIGHT = 26


class _Bar(NamedTuple):
    name: str
    size: float
    colour: str
    hover: str


def plot_explanation(explanation: Explanation) -> go.Figure:
    """Draw a fact's score as a waterfall, with one bar for each component's share.

    A model of one component gets a bar for each of its main reasons instead.

    Args:
        explanation: What `explain` returns.

    Returns:
        A Plotly figure. Its last bar is the score, and hovering over a bar lists its reasons.
    """
    terms = explanation.terms
    bars = _components(terms) if terms["component"].nunique() > 1 else _reasons(terms)
    ends = np.cumsum([0.0, *(bar.size for bar in bars)]).tolist()
    figures = [*(f"{bar.size:+.2f}" for bar in bars), f"<b>{ends[-1]:.2f}</b>"]
    names = [*all_escaped((bar.name for bar in bars), 28), "<b>Score θ</b>"]
    bars.append(_Bar("Score θ", ends[-1], style.NEUTRAL, "The sum of the bars above"))
    rows = list(range(len(bars)))
    trace = go.Bar(
        y=rows,
        x=[bar.size for bar in bars],
        base=[*ends[:-1], 0.0],
        orientation="h",
        marker_color=[bar.colour for bar in bars],
        hovertext=[bar.hover for bar in bars],
        hoverinfo="text",
    )
    at_right = {"xref": "paper", "x": 1, "xshift": 44, "xanchor": "right", "showarrow": False}
    layout = {
        "height": _ROW_HEIGHT * len(bars) + 4,
        "margin": {"r": 46, "t": 2, "b": 2},
        "xaxis": {"showticklabels": False, "showgrid": False, "zeroline": True},
        "yaxis": {"tickvals": rows, "ticktext": names, "range": [len(bars) - 0.5, -0.5]}
        | {"showgrid": False, "zeroline": False},
        "annotations": [at_right | {"y": row, "text": figures[row]} for row in rows],
    }
    return style.figure([trace], layout)


def component_title(letter: str) -> str:
    """For the column `component` of an explanation's terms, which also has the bias."""
    return COMPONENTS[letter].title if letter in COMPONENTS else "KB coverage"


def _colour(letter: str) -> str:
    return COMPONENTS[letter].colour if letter in COMPONENTS else style.NEUTRAL


def _components(terms: pd.DataFrame) -> list[_Bar]:
    bars = []
    for letter, some in terms.groupby("component", sort=False):
        main = some[["reason", "contribution"]].head(_MOST_REASONS).to_numpy()
        hover = "<br>".join(f"{size:+.2f}  {escaped(reason, 50)}" for reason, size in main)
        total = float(some["contribution"].sum())
        bars.append(_Bar(component_title(str(letter)), total, _colour(str(letter)), hover))
    return bars


def _reasons(terms: pd.DataFrame) -> list[_Bar]:
    sizes = terms[["reason", "contribution"]].head(_MOST_REASONS).to_numpy().tolist()
    if len(rest := terms[_MOST_REASONS:]):
        sizes.append([f"{len(rest):,} more", float(rest["contribution"].sum())])
    colour = _colour(terms["component"].iloc[0]) if len(terms) else style.NEUTRAL
    return [_Bar(reason, size, colour, escaped(reason, 80)) for reason, size in sizes]
