"""The threshold slider, over the distribution of probabilities that it cuts."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.listing import FLOOR
from unischema.analysis.ranking import Ranking
from unischema.ui import theme
from unischema.ui.explain.panel import percent

_BINS = 100


def cut(ranking: Ranking) -> int:
    """How many predictions, from the top, the user keeps."""
    left, right = st.columns(2)
    threshold = left.slider(
        "Least probability to keep",
        FLOOR,
        0.99,
        0.5,
        0.01,
        key="threshold",
        bind="query-params",
    )
    kept, precision, recall = ranking.at_threshold(threshold)
    with right:
        theme.show(_distribution(np.asarray(ranking.probabilities), threshold), key="distribution")
    figures = f"**{kept:,}** kept"
    if kept:
        figures += (
            f" · estimated precision **{percent(precision)}** and recall **{percent(recall)}**"
        )
    st.markdown(
        figures,
        help="Precision is the mean probability of what is kept. Recall is its share of the true "
        f"facts expected among all {len(ranking):,} predictions in the chart.",
    )
    return kept


def _distribution(probabilities: np.ndarray, threshold: float) -> go.Figure:
    counts, edges = np.histogram(probabilities, _BINS, (0, 1))
    middles = edges[:-1].astype(float) + 0.5 / _BINS
    dropped = theme.translucent(theme.NEUTRAL, 0.45)
    bars = go.Bar(
        x=middles,
        y=counts,
        marker={"color": np.where(middles > threshold, theme.ACCENT, dropped)},
        hovertemplate="%{y:,} near %{x:.2f}<extra></extra>",
    )
    # The improbable outnumber the rest a thousand to one.
    up = {"type": "log", "range": [-0.3, np.log10(max(counts.max(), 10))], "dtick": 1}
    line = {"type": "line", "x0": threshold, "x1": threshold, "y0": 0, "y1": 1, "yref": "paper"}
    layout = {
        "height": 90,
        "margin": {"t": 0, "b": 24},
        "bargap": 0,
        "xaxis": {"range": [0, 1], "tickvals": [0, 0.5, 1], "ticklabelstandoff": 0},
        "yaxis": up | {"showgrid": False, "tickformat": "~s"},
        "shapes": [line | {"line": {"color": theme.ACCENT, "width": 1.5}}],
    }
    return go.Figure(bars, layout)
