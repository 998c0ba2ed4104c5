"""Runs and imported rankings side by side."""

import pandas as pd
import streamlit as st

from unischema.analysis.review import comparison
from unischema.analysis.review.grading import Graded
from unischema.analysis.review.verdicts import FALSE, TRUE
from unischema.charts import style
from unischema.charts.precision_curves import precision_curves
from unischema.ui import literal, session, systems, theme, widgets
from unischema.ui.errors.evaluated_run import EvaluatedRun, report_button
from unischema.ui.errors.selecting import put
from unischema.ui.fact_table import fact_table
from unischema.wording import count

_TABLE, _TESTS, _MOVED = _VIEWS = ["Table", "Is the difference real?", "What moved"]
_WAYS = {
    "True rose": (TRUE, 1),
    "True fell": (TRUE, -1),
    "False rose": (FALSE, -1),
    "False fell": (FALSE, 1),
}
"""The verdict of the facts, and the sign of their gain."""


def show(evaluated: EvaluatedRun) -> None:
    held_out = evaluated.whole.held_out
    offered = systems.available(imported=not held_out)
    if held_out:
        splits = {run.name: run.split for run in session.workspace().runs(evaluated.run.dataset)}
        others = [name for name in offered if splits.get(name) != evaluated.run.split]
        offered = {name: system for name, system in offered.items() if name not in others}
        if others:
            names = ", ".join(map(literal.markdown, others))
            st.caption(f"Tested on other held-out facts, or none: {names}. Use judgments for them.")
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = systems.choose(offered)
        if not held_out:
            systems.manage_rankings(list(chosen))
    if len(chosen) < 2:
        st.info("Choose a second run. Imported rankings can be compared on judgments.")
        session.link("train", "Train another run")
        return
    graded = evaluated.grade(chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = widgets.choice("View", _VIEWS, "view")
        st.space("stretch")
        widgets.downloads(lambda: comparison.table(graded), "comparison", label="Table")
        if evaluated.run.name in graded:
            report_button(evaluated, graded, "Report with these runs")
    {_TABLE: _table, _TESTS: _tests, _MOVED: _moved}[view](evaluated, graded)
    first = next(iter(graded.values()))
    chance = first.map(weighted=True, of="chance")
    st.caption(first.protocol + f" A random order gets weighted MAP {chance:.3f}." * (chance > 0))


def _table(evaluated: EvaluatedRun, graded: dict[str, Graded]) -> None:
    table = comparison.table(graded)
    # The means come first, where they are in view.
    table = pd.concat([table[-2:], table[:-2]], ignore_index=True)
    names = list(graded)

    def open_row() -> None:
        for row, _ in st.session_state["_compared"]["selection"]["cells"]:
            put("relation", table["relation"][row] if row > 1 else None)
            st.session_state["view"] = _MOVED

    best = f"background-color: {style.translucent(style.TRUE, 0.22)}; font-weight: bold"
    styled = table.assign(relation=table["relation"].map(evaluated.label)).style
    st.dataframe(
        styled.highlight_max(pd.Index(names), axis="columns", props=best),
        hide_index=True,
        on_select=open_row,
        selection_mode="single-cell",
        key="_compared",
        height="content" if len(table) < 30 else 700,
        column_config={"relation": "Relation", "true": "True facts"}
        | dict.fromkeys(names, st.column_config.NumberColumn(format="%.3f")),
    )


def _tests(evaluated: EvaluatedRun, graded: dict[str, Graded]) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        theme.show(precision_curves(graded), key="compared-curves", height=340)
    spread, gaps = comparison.intervals(graded), comparison.differences(graded)
    means = spread.assign(text=_with_interval(spread, "value"))
    means = means.pivot(index="run", columns="measure", values="text").loc[list(graded)]
    right.dataframe(means.rename_axis("Run").reset_index(), hide_index=True)
    shown = {
        "Better": gaps["better"],
        "Than": gaps["worse"],
        "By weighted MAP": _with_interval(gaps, "difference"),
        "Won–lost": gaps["wins"].astype("str") + "–" + gaps["losses"].astype("str"),
        "Sign test p": gaps["p"].map("{:.2g}".format),
    }
    right.dataframe(pd.DataFrame(shown), hide_index=True)
    right.caption(
        "In brackets are 95% intervals, from resampling the relations. A difference may be chance "
        "if its interval takes in zero. The sign test counts relations won and lost."
    )


def _with_interval(table: pd.DataFrame, column: str) -> list[str]:
    return [
        f"{value:.3f}" + (f" ({low:.2f} to {high:.2f})" if pd.notna(low) else "")
        for value, low, high in table[[column, "low", "high"]].to_numpy()
    ]


def _moved(evaluated: EvaluatedRun, graded: dict[str, Graded]) -> None:
    names = list(graded)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        before = st.selectbox("From", names, index=1, key="from", bind="query-params")
        after = st.selectbox("To", names, key="to", bind="query-params")
        way = widgets.choice("Direction", list(_WAYS), "direction")
    moved, (verdict, sign) = comparison.moved(graded[before], graded[after]), _WAYS[way]
    moved = moved[(moved["verdict"] == verdict) & (moved["gain"] * sign > 0)][::sign]
    moved = moved[moved["relation"] == evaluated.relation] if evaluated.relation else moved
    if moved.empty:
        st.caption("No fact moved that way.")
        return
    st.caption(f"{count(len(moved), 'fact')}, the greatest change first.")
    fact_table(moved, evaluated.facts, before=f"Rank in {before}", after=f"Rank in {after}")
