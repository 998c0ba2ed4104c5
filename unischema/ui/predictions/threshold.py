"""The threshold slider, over the distribution of probabilities that it cuts."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.ranking import Ranking
from unischema.charts import style
from unischema.ui import estimate, theme

_BINS = 100


def cut(ranking: Ranking) -> tuple[int, bool]:
    """How many predictions, from the top, the user keeps, and whether to judge a sample of them."""
    left, right = st.columns([7, 4])
    with left:
        threshold = estimate.slider("Least probability to keep")
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            is_sampling = st.toggle("Check a random sample", key="sample", bind="query-params")
            estimate.completeness_button(ranking.model)
    with right:
        probabilities = np.nan_to_num(np.asarray(ranking.probabilities))
        theme.show(_distribution(probabilities, threshold), key="distribution")
    estimate.figures(kept := ranking.at_threshold(threshold))
    estimate.grounds(ranking.model, kept)
    return kept.kept, is_sampling


def _distribution(probabilities: np.ndarray, threshold: float) -> go.Figure:
    counts, edges = np.histogram(probabilities, _BINS, (0, 1))
    middles = edges[:-1].astype(float) + 0.5 / _BINS
    dropped = style.translucent(style.NEUTRAL, 0.45)
    bars = go.Bar(
        x=middles,
        y=counts,
        marker={"color": np.where(middles > threshold, style.ACCENT, dropped)},
        hovertemplate="%{y:,} near %{x:.2f}<extra></extra>",
    )
    # The improbable outnumber the rest a thousand to one.
    up = {"type": "log", "range": [-0.3, np.log10(counts.max(initial=10))], "dtick": 1}
    line = {"type": "line", "x0": threshold, "x1": threshold, "y0": 0, "y1": 1, "yref": "paper"}
    layout = {
        "height": 110,
        "margin": {"t": 0, "b": 24},
        "bargap": 0,
        "xaxis": {"range": [0, 1], "tickvals": [0, 0.5, 1], "ticklabelstandoff": 0},
        "yaxis": up | {"showgrid": False, "tickformat": "~s"},
        "shapes": [line | {"line": {"color": style.ACCENT, "width": 1.5}}],
    }
    return go.Figure(bars, layout)
