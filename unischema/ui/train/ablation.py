"""The ablation: each component alone, and the whole model without it."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.charts import style
from unischema.model.registry import COMPONENTS, in_words
from unischema.model.settings import Settings
from unischema.progress import Callback
from unischema.training.tuning import ablation
from unischema.ui import session, theme, widgets
from unischema.ui.train import experiment_job
from unischema.ui.train.draft import Draft
from unischema.ui.train.results import POPULARITY_BIAS
from unischema.workspace import Dataset
from unischema.workspace.experiments import Experiments

_TITLES = {"alone": "Each component alone", "without": "The whole model without it"}


def show(dataset: Dataset, draft: Draft) -> None:
    experiments = Experiments(session.workspace(), dataset, "ablation")

    def work(settings: Settings, watch: Callback) -> None:
        experiments.save(ablation(draft.facts, settings, watch=watch), settings)

    if len(draft.letters) < 2:
        st.info("An ablation compares components. Tick at least two.")
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            experiment_job.start_button("Run the ablation", experiments, draft, work)
            st.caption(
                "Trains each ticked component alone, and the whole without it, with several "
                "seeds on the same held-out facts."
            )
    if (result := experiment_job.outcome(experiments)) is None:
        return
    table = result.table
    whole = table[table["variant"] == "whole"]
    for column, (variant, title) in zip(st.columns(2, gap="medium"), _TITLES.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            rows = table[table["variant"] == variant]
            height = 110 + 36 * rows["component"].nunique()
            theme.show(_chart(rows, whole), key=variant, height=height)
    st.caption(
        f"Bars are means over {len(whole)} seeds, and whiskers span them. The dashed line is the "
        f"whole model of {in_words(whole['components'].iloc[0])}, "
        f"at {whole['weighted_map'].mean():.3f}, and the dotted line is chance. {POPULARITY_BIAS}"
    )
    widgets.downloads(lambda: table, "ablation")


def _chart(rows: pd.DataFrame, whole: pd.DataFrame) -> go.Figure:
    figures = rows.groupby("component", sort=False)["weighted_map"].agg(["mean", "min", "max"])
    mean, level = figures["mean"], whole["weighted_map"].mean()
    bars = go.Bar(
        x=mean,
        y=[COMPONENTS[letter].title for letter in figures.index],
        orientation="h",
        marker_color=[COMPONENTS[letter].colour for letter in figures.index],
        error_x={
            "array": figures["max"] - mean,
            "arrayminus": mean - figures["min"],
            "color": style.NEUTRAL,
        },
        text=[f"{value:.3f} ({value - level:+.3f})" for value in mean],
        insidetextanchor="start",
        hoverinfo="skip",
    )
    reach = 1.1 * max(whole["weighted_map"].max(), figures["max"].max())
    axes = {
        "xaxis": {"title": "held-out weighted MAP", "range": [0, reach]},
        "yaxis": {"autorange": "reversed"},
    }
    figure = go.Figure(bars, axes).add_vline(whole["chance"].mean(), line=style.CHANCE)
    return figure.add_vline(level, line={"dash": "dash", "color": style.NEUTRAL})
