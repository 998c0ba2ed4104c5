"""Which relation is predicted where another one holds, and which arguments are swapped."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.review import mistakes
from unischema.charts import style
from unischema.charts.escaping import all_escaped, escaped
from unischema.ui.errors import examples
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.errors.selecting import clickable_chart, select

_SIDE = 9
_SWAPPED = ""
"""Stands for the other relation where it is the same one, with its arguments exchanged."""


def show(evaluated: EvaluatedRun) -> None:
    found = evaluated.cached("confusions", lambda: _found(evaluated))
    if found.empty:
        st.info("No highly ranked error has another known relation, or is true when swapped.")
        return
    cells = found.value_counts(["relation", "instead", "cell"]).reset_index()

    def name(relation: str) -> str:
        return evaluated.label(relation) if relation != _SWAPPED else "swapped arguments"

    cells = cells.assign(predicted=cells["relation"].map(name), known=cells["instead"].map(name))
    left, right = st.columns(2, gap="medium")
    with left:
        shown = cells[
            _commonest(cells, "predicted")
            & (_commonest(cells, "known") | (cells["instead"] == _SWAPPED))
        ]
        clickable_chart(
            _matrix(shown), "cell", shown["cell"].tolist(), 200 + 26 * shown["predicted"].nunique()
        )
    with right:
        labels = (
            cells["predicted"] + " → " + cells["known"] + " (" + cells["count"].astype("str") + ")"
        )
        chosen = select("cell", dict(zip(cells["cell"], labels, strict=True)), "All confusions")
        rows = found[found["cell"] == chosen] if chosen else found
        examples.table(evaluated, rows.drop(columns=["instead", "cell"]).drop_duplicates())
    left.caption("Highly ranked errors, by what is known of their pair. Both relations may hold.")


def _found(evaluated: EvaluatedRun) -> pd.DataFrame:
    facts = evaluated.model.facts
    swapped = mistakes.swapped(evaluated.whole, facts).assign(instead=_SWAPPED)
    found = pd.concat([mistakes.confusions(evaluated.whole, facts), swapped], ignore_index=True)
    found = found[found["relation"] == evaluated.relation] if evaluated.relation else found
    return found.assign(cell=found["relation"] + "\t" + found["instead"].astype("str"))


def _commonest(cells: pd.DataFrame, side: str) -> pd.Series:
    return cells[side].isin(cells.groupby(side)["count"].sum().nlargest(_SIDE).index)


def _matrix(cells: pd.DataFrame) -> go.Figure:
    """Squares rather than a heat map, whose cells report no clicks."""
    (rows, predicted), (columns, known) = cells["predicted"].factorize(), cells["known"].factorize()
    strength = np.sqrt(cells["count"] / cells["count"].max())
    squares = go.Scatter(
        x=columns,
        y=rows,
        mode="markers+text",
        text=cells["count"].astype("str"),
        marker={
            "symbol": "square",
            "size": 23,
            "color": [style.translucent(style.FALSE, round(0.15 + 0.6 * s, 2)) for s in strength],
        },
        hovertext=[
            f"Predicted: {escaped(a, 60)}<br>Known: {escaped(b, 60)}"
            for a, b in zip(cells["predicted"], cells["known"], strict=True)
        ],
        hoverinfo="text",
    )

    def axis(title: str, names: Collection[str]) -> dict:
        ticks = {"tickvals": list(range(len(names))), "ticktext": all_escaped(names, 24)}
        return {"title": title, "zeroline": False, "showgrid": True, **ticks}

    layout = {
        "xaxis": axis("Known of the pair", known)
        | {"tickangle": -40, "range": [-0.6, len(known) - 0.4]},
        "yaxis": axis("Predicted", predicted) | {"range": [len(predicted) - 0.4, -0.6]},
    }
    return go.Figure(squares, layout)
