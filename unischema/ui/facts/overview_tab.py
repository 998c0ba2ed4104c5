"""The data set at a glance: counts, a corner of the matrix, and how the facts are spread."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.analysis.catalogue import pair_labels, relation_labels
from unischema.charts import style
from unischema.charts.escaping import all_escaped, escaped
from unischema.facts import summary
from unischema.facts.table import Facts
from unischema.model import diagnostics
from unischema.ui import session, theme
from unischema.ui.facts import clean_tab
from unischema.wording import count

_COMMONEST = 8
_LARGEST_PAIR = 10


def show(facts: Facts) -> None:
    counts = session.cached("counts", lambda: summary.counts(facts))
    figures = {
        "Facts": counts.facts,
        "Pairs": counts.pairs,
        "Entities": len(facts.entities),
        "KB relations": counts.kb_relations,
        "Text patterns": counts.patterns,
    }
    for column, (title, number) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(title, f"{number:,}")
    left, right = st.columns([3, 2], gap="large")
    with left:
        corner = session.cached("corner", lambda: summary.corner(facts))
        is_whole = corner.shape == facts.matrix.shape
        st.markdown("**The matrix**" if is_whole else "**A well-filled corner of the matrix**")
        theme.show(_matrix(facts, corner), key="corner", height=150 + 19 * len(corner))
        is_sparse = counts.density < 0.1
        share = f"one cell in {1 / counts.density:,.0f}" if is_sparse else f"{counts.density:.0%}"
        st.caption(
            "A row is a pair and a column is a relation. An empty cell is unknown, not false. "
            f"Of the whole matrix, {share} is observed."
        )
    with right:
        _overlap(facts, counts)
        st.markdown("**Facts per relation**, the commonest of each kind")
        relations = session.cached("commonest", lambda: _commonest(facts))
        theme.show(_relations(relations), key="relations", height=40 + 19 * len(relations))
        st.markdown("**Facts per pair**")
        sizes = session.cached("pair sizes", lambda: summary.pair_sizes(facts))
        theme.show(_pair_sizes(sizes), key="sizes", height=170)


def _overlap(facts: Facts, counts: summary.Counts) -> None:
    if not counts.patterns or not counts.kb_relations:
        lacking = "KB relations" if counts.patterns else "text patterns"
        st.info(f"These facts have no {lacking}. If some should be, set their kind under Clean.")
        return
    pairs = session.cached("pair overlap", lambda: summary.pair_overlap(facts))
    st.markdown("**Pairs in text and in the KB**")
    parts = [
        ("Text only", pairs.text_only, style.TEXT),
        ("Both", pairs.both, style.ACCENT),
        ("KB only", pairs.kb_only, style.KB),
    ]
    bars = [
        go.Bar(x=[n], name=f"{title} {n:,}", orientation="h", marker_color=colour, hoverinfo="name")
        for title, n, colour in parts
    ]
    axes = {"xaxis": {"visible": False, "range": [0, facts.n_pairs]}, "yaxis": {"visible": False}}
    figure = go.Figure(bars, axes | {"barmode": "stack", "showlegend": False})
    theme.show(figure, key="overlap", height=40)
    key = " ".join(f"{theme.swatch(colour)} {title}: {n:,}." for title, n, colour in parts if n)
    st.caption(f"{key} Pairs in both teach the model what patterns say about the KB.")
    for line in diagnostics.of_facts(facts) if not pairs.both else ():
        st.warning(line)
    if links := int(clean_tab.misses(facts)["links"].sum()):
        st.warning(f"{count(links, 'name')} would match the KB once merged. See Clean.")


def _matrix(facts: Facts, corner: pd.DataFrame) -> go.Figure:
    ids = facts.find_relations(corner.columns)
    labels, pairs = relation_labels(facts)[ids], pair_labels(corner.index.to_frame(index=False))
    cells = corner.to_numpy() * (1 + facts.is_kb[ids])
    states = ("unknown", "observed in text", "observed in the KB")
    exact = [
        "" if name == label else f"<br>{escaped(name, 90)}"
        for name, label in zip(corner.columns, labels, strict=True)
    ]
    hover = [
        [
            f"{pair}<br><b>{escaped(label, 90)}</b>: {states[cell]}{name}"
            for label, cell, name in zip(labels, row, exact, strict=True)
        ]
        for pair, row in zip(all_escaped(pairs, 90), cells, strict=True)
    ]
    heatmap = go.Heatmap(
        z=cells,
        text=hover,
        hoverinfo="text",
        zmin=0,
        zmax=2,
        colorscale=[style.FAINT, style.TEXT, style.KB],
        showscale=False,
        xgap=2,
        ygap=2,
    )
    top = _ticks(labels, 26) | {"side": "top", "tickangle": -45, "ticklabeloverflow": "allow"}
    left = _ticks(pairs, 36) | {"autorange": "reversed"}
    return go.Figure(heatmap, {"xaxis": top, "yaxis": left, "margin": {"r": 60}})


def _commonest(facts: Facts) -> pd.DataFrame:
    table = summary.facts_per_relation(facts)
    table = table.groupby("kind").head(_COMMONEST // table["kind"].nunique())
    ids = facts.find_relations(table["relation"])
    return table.assign(label=relation_labels(facts)[ids])


def _relations(table: pd.DataFrame) -> go.Figure:
    bars = go.Bar(
        x=table["facts"],
        orientation="h",
        marker_color=table["kind"].map(style.KINDS),
        hovertext=all_escaped(table["relation"], 90),
        hoverinfo="text",
        texttemplate="%{x:,}",
        textposition="auto",
        textangle=0,
    )
    names = _ticks(table["label"], 28) | {"autorange": "reversed"}
    return go.Figure(bars, {"yaxis": names, "xaxis": {"visible": False}})


def _pair_sizes(sizes: pd.DataFrame) -> go.Figure:
    pairs = sizes.groupby(sizes["facts"].clip(upper=_LARGEST_PAIR))["pairs"].sum()
    names = [f"{size}{'+' * (size == _LARGEST_PAIR)}" for size in pairs.index]
    bars = go.Bar(
        x=names,
        y=pairs,
        marker_color=style.NEUTRAL,
        hovertemplate="Facts: %{x}<br>Pairs: %{y:,}<extra></extra>",
    )
    axes = {"xaxis": {"type": "category", "title": "facts"}, "yaxis": {"title": "pairs"}}
    return go.Figure(bars, axes)


def _ticks(names: pd.Index | pd.Series, most: int) -> dict[str, object]:
    """Names at numbered places, since two that are cut alike would share one category."""
    return {
        "tickvals": np.arange(len(names)),
        "ticktext": all_escaped(names, most),
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }
