"""How training went: the held-out figure and the loss of each fit, epoch by epoch."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.model.registry import COMPONENTS
from unischema.ui import literal, theme

_DASHES = ("solid", "dash", "dot", "dashdot")


def fit_title(name: str) -> str:
    """A fit's name, with its component in words.

    >>> fit_title("F by ALS"), fit_title("NFE")
    ('Latent features (F) by ALS', 'NFE')
    """
    if name[:1] in COMPONENTS and not name[1:2].isalpha():
        return f"{COMPONENTS[name[0]].title} ({name[0]}){name[1:]}"
    return name


def show(history: pd.DataFrame, key: str, chance: float = np.nan) -> None:
    """`history` has `curve epoch loss held_out_map`, and a random order would get `chance`."""
    history = history.sort_values("curve", kind="stable")
    checked = history.dropna(subset="held_out_map")
    is_one = history["curve"].nunique() == 1
    if not is_one:  # the fits have losses of different kinds
        first = history.groupby("curve")["loss"].transform("first")
        history = history.assign(loss=history["loss"] / first.where(first != 0))
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Held-out weighted MAP**" + ", each fit alone" * (not is_one))
        figure = _lines(checked, "held_out_map", "lines+markers")
        if not np.isnan(chance):
            figure.add_hline(chance, line=theme.CHANCE, annotation_text="chance")
        theme.show(figure, key=f"{key} map", height=300)
    with right:
        st.markdown("**Loss**" + ", as a share of the first epoch's" * (not is_one))
        theme.show(_lines(history, "loss", "lines"), key=f"{key} loss", height=300)


def _lines(history: pd.DataFrame, column: str, mode: str) -> go.Figure:
    lines = []
    letters: list[str] = []
    for curve, points in history.groupby("curve"):
        name = str(curve)
        dash = _DASHES[letters.count(name[:1]) % len(_DASHES)]
        letters.append(name[:1])
        lines.append(
            go.Scatter(
                x=points["epoch"].tolist(),
                y=points[column].tolist(),
                name=literal.plotly(name),
                mode=mode if len(points) > 1 else "markers",
                line={"color": theme.component(name), "dash": dash},
                hovertemplate=literal.plotly(fit_title(name))
                + "<br>epoch %{x}: %{y:.3f}<extra></extra>",
            )
        )
    lengths = history.groupby("curve")["epoch"].max()
    epochs: dict[str, object] = {"title": "epoch", "dtick": 1 if lengths.max() < 8 else None}
    if len(lengths) and lengths.max() > 10 * lengths.min():  # or the short fits would be a blot
        epochs = {"title": "epoch", "type": "log", "tickvals": [1, 3, 10, 30, 100, 300, 1000]}
    axes = {"xaxis": epochs, "yaxis": {"rangemode": "tozero"}}
    return go.Figure(lines, axes | {"showlegend": True})
