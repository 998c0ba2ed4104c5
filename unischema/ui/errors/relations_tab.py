"""Average precision for each relation."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from unischema.charts import style
from unischema.charts.escaping import all_escaped, escaped
from unischema.ui import theme
from unischema.ui.errors import examples
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.errors.selecting import clickable_chart
from unischema.wording import count

_MOST_BARS, _BAR = 100, 21
_HEIGHT = 420


def show(evaluated: EvaluatedRun) -> None:
    table = evaluated.whole.per_relation
    left, right = examples.columns()
    with left:
        some, facts = table.head(_MOST_BARS), evaluated.model.facts
        patterns = some["relation"].isin(facts.relations[~facts.is_kb])
        figure = ap_bars([evaluated.label(name) for name in some["relation"]], some)
        figure.data[0].marker.color = [style.TEXT if p else style.KB for p in patterns]
        if has_chance := "chance" in some and some["chance"].notna().any():
            tick = {"symbol": "line-ns", "size": 14, "line": {"color": style.FALSE, "width": 2}}
            figure.add_scatter(x=some["chance"], mode="markers", marker=tick, hoverinfo="skip")
        height = max(_BAR * len(some), 120) + 20
        with theme.tall(_HEIGHT, "relations") if height > _HEIGHT else st.container():
            clickable_chart(figure, "relation", some["relation"].tolist(), height)
        cut = f" The {len(some)} largest of {len(table):,}." if len(some) < len(table) else ""
        cut += " The tick is chance." * bool(has_chance)
        st.caption(f"AP, and the number of true facts. Click a bar for its examples.{cut}")
    with right:
        examples.show(evaluated, evaluated.graded.answers)


def ap_bars(names: list[str], table: pd.DataFrame) -> go.Figure:
    """A bar for each `ap` of the table, with its number of `true` facts."""
    places, ap = list(range(len(names))), table["ap"].fillna(0).to_numpy()
    common = {"y": places, "orientation": "h", "hoverinfo": "text"}
    hover = [
        f"{escaped(name, 80)}<br>AP {value:.3f} on {count(true, 'true fact')}"
        for name, value, true in zip(names, ap, table["true"], strict=True)
    ]
    bars = go.Bar(x=ap, hovertext=hover, marker_color=style.ACCENT, **common)
    # The rest of the row is a bar too, so that an AP of zero can be clicked.
    rest = go.Bar(
        x=1 - ap,
        hovertext=hover,
        marker_color=style.FAINT,
        text=[
            f"{value:.2f}  ({true:,})" if true else "no facts"
            for value, true in zip(ap, table["true"], strict=True)
        ],
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        textfont_size=11,
        **common,
    )
    layout = {
        "barmode": "stack",
        "bargap": 0.25,
        "showlegend": False,
        "margin": {"r": 78},
        "xaxis": {"range": [0, 1], "visible": False},
        "yaxis": {
            "tickvals": places,
            "ticktext": all_escaped(names, 26),
            "range": [len(names) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
    }
    return go.Figure([bars, rest], layout)
