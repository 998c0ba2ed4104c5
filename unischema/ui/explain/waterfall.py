"""A score as a staircase of its components' shares."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from unischema.model.registry import COMPONENTS
from unischema.ui import literal, theme

_MOST_REASONS = 6


def waterfall(terms: pd.DataFrame) -> go.Figure:
    """One step for each component; for a model of one component, for each of its main reasons."""
    letters = terms["component"].unique()
    steps = _components(terms) if len(letters) > 1 else _reasons(terms)
    names, sizes, colours, details = map(list, zip(*steps, strict=True))
    ends = np.cumsum(sizes)
    places = list(range(len(steps) + 1))
    values = [*sizes, ends[-1]]
    bars = go.Bar(
        orientation="h",
        y=places,
        x=values,
        base=[*(ends - sizes), 0],
        marker={"color": [*colours, theme.NEUTRAL]},
        text=[f"{size:+.2f}" for size in sizes] + [f"{ends[-1]:.2f}"],
        textposition="outside",
        cliponaxis=False,
        hovertext=[*details, "The sum of all the steps"],
        hoverinfo="text",
    )
    low, high = min(0, ends.min()), max(0, ends.max())
    room = 0.25 * (high - low) or 1
    layout = {
        "height": 26 * len(places) + 24,
        "bargap": 0.25,
        "xaxis": {
            "range": [low - room * (min(values) < 0), high + room],
            "showticklabels": False,
            "showgrid": False,
            "zeroline": True,
        },
        "yaxis": {
            "tickvals": places,
            "ticktext": [*names, "<b>Score θ</b>"],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
    }
    return go.Figure(bars, layout)


Step = tuple[str, float, str, str]
"""Its name, size, colour and hover text."""


def _components(terms: pd.DataFrame) -> list[Step]:
    steps = []
    for letter, some in terms.groupby("component", sort=False):
        main = some.head(_MOST_REASONS)
        lines = [
            f"{size:+.2f}  {literal.plotly(reason, 50)}"
            for reason, size in zip(main["reason"], main["contribution"], strict=True)
        ]
        about = COMPONENTS[str(letter)]
        name = f"{about.name} ({about.letter})"
        total = float(some["contribution"].sum())
        steps.append((name, total, theme.component(about.letter), "<br>".join(lines)))
    return steps


def _reasons(terms: pd.DataFrame) -> list[Step]:
    colour = theme.component(terms["component"].iloc[0])
    main, rest = terms[:_MOST_REASONS], terms[_MOST_REASONS:]
    sizes = dict(zip(main["reason"], main["contribution"], strict=True))
    if len(rest):
        sizes[f"{len(rest)} more"] = rest["contribution"].sum()
    return [
        (literal.plotly(reason, 28), size, colour, literal.plotly(reason, 100))
        for reason, size in sizes.items()
    ]
