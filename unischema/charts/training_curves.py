"""How training went: the held-out figure and the loss of each fit, epoch by epoch."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from unischema.charts import style
from unischema.charts.escaping import escaped
from unischema.errors import UnischemaError
from unischema.model.model import Model
from unischema.model.registry import COMPONENTS, in_words

_DASHES = ("solid", "dash", "dot", "dashdot")


def plot_training(model: Model) -> go.Figure:
    """Draw the loss of each fit by epoch, beside its weighted MAP on the held-out facts.

    Args:
        model: A trained model. If it held no facts out, only the loss is drawn.

    Returns:
        A Plotly figure, with one line for each fit.
    """
    if model.history.empty:
        raise UnischemaError("This model has no record of its epochs, so it has no curves.")
    chance = model.validation.map(weighted=True, of="chance") if model.validation else np.nan
    return training_curves(model.history, chance)


def training_curves(history: pd.DataFrame, chance: float = np.nan) -> go.Figure:
    """`history` has `curve epoch loss held_out_map`, and a random order would get `chance`."""
    titles = {"held_out_map": "Held-out weighted MAP", "loss": "Loss"}
    if history["curve"].nunique() > 1:  # the fits have losses of different kinds
        first = history.groupby("curve")["loss"].transform("first")
        history = history.assign(loss=history["loss"] / first.where(first != 0))
        titles["held_out_map"] += ", each fit alone"
        titles["loss"] += ", as a share of the first epoch's"
    if history["held_out_map"].isna().all():
        del titles["held_out_map"]
    layout: dict[str, Any] = {
        "height": 350,
        "margin": {"t": 30},
        "showlegend": True,
        "legend": {"yref": "container", "y": 0},
        "annotations": [],
    }
    traces = []
    for number, (column, title) in enumerate(titles.items()):
        suffix, left = ("", "2")[number], 0.54 * number
        points = history.dropna(subset=column)
        layout[f"xaxis{suffix}"] = _epoch_axis(points) | {
            "domain": [left, left + 0.46 if len(titles) > 1 else 1],
            "anchor": f"y{suffix}",
        }
        layout[f"yaxis{suffix}"] = {"rangemode": "tozero", "anchor": f"x{suffix}"}
        layout["annotations"].append(
            {"text": f"<b>{title}</b>", "x": left, "y": 1, "xref": "paper", "yref": "paper"}
            | {"xanchor": "left", "yanchor": "bottom", "yshift": 6, "showarrow": False}
        )
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": column == "loss"}
        traces += [line | axes for line in _lines(history, column)]
    figure = style.figure(traces, layout)
    if "held_out_map" in titles and not np.isnan(chance):
        figure.add_hline(chance, line=style.CHANCE, annotation_text="chance")
    return figure


def fit_title(name: str) -> str:
    """A fit's name, with its components in words.

    >>> fit_title("F by ALS"), fit_title("NF")
    ('Latent features by ALS', 'Neighbourhood and latent features')
    """
    letters, space, variant = name.partition(" ")
    if not letters or not set(letters) <= set(COMPONENTS):
        return name
    words = in_words(letters)
    return f"{words[0].upper()}{words[1:]}{space}{variant}"


def fit_colour(name: str) -> str:
    """The colour of a fit's first component."""
    return COMPONENTS[name[0]].colour if name[:1] in COMPONENTS else style.NEUTRAL


def _lines(history: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    lines, colours = [], []
    for curve, epochs in history.groupby("curve"):
        points, title = epochs.dropna(subset=column), escaped(fit_title(str(curve)))
        colours.append(colour := fit_colour(str(curve)))
        dash = _DASHES[(colours.count(colour) - 1) % len(_DASHES)]
        lines.append(
            {
                "x": points["epoch"].tolist(),
                "y": points[column].tolist(),
                "name": title,
                "legendgroup": title,
                "mode": "lines" if column == "loss" and len(points) > 1 else "lines+markers",
                "line": {"color": colour, "dash": dash},
                "hovertemplate": title + "<br>epoch %{x}: %{y:.3f}<extra></extra>",
            }
        )
    return lines


def _epoch_axis(history: pd.DataFrame) -> dict[str, Any]:
    lengths = history.groupby("curve")["epoch"].max()
    if len(lengths) and lengths.max() > 10 * lengths.min():  # or the short fits could not be seen
        return {"title": "epoch", "type": "log", "tickvals": [1, 3, 10, 30, 100, 300, 1000]}
    return {"title": "epoch", "dtick": 1 if lengths.max() < 8 else None}
