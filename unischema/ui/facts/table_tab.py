"""The searchable table of facts, one page at a time."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import relation_labels
from unischema.charts import style
from unischema.facts import summary
from unischema.facts.table import KB, TEXT, Facts
from unischema.ui import marks, session, theme, widgets

_PAGE = 200
_KINDS = {"All": None, "KB": KB, "Text": TEXT}


def show(facts: Facts) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            "Search the facts",
            key="search",
            type="search",
            placeholder="Words from names or relations",
            bind="query-params",
            live=True,
        )
        choice = st.segmented_control(
            "Kind", list(_KINDS), default="All", required=True, key="kind", bind="query-params"
        )
        text, kind = text or "", _KINDS[choice]
        first = session.cached(("search", text, kind), lambda: _page(facts, text, kind, 0))
        last = max(-(-first.total // _PAGE), 1)
        number = st.number_input("Page", 1, last, key=f"page {text} {kind} {last}", width=130)
    page = first if number == 1 else _page(facts, text, kind, number - 1)
    if not page.total:
        st.info("No fact has all of those words.")
        return
    shown = marks.marked(readable(facts, page.rows), page.rows)
    theme.table(shown, key="facts", in_view=11, column_config={"verdict": marks.column()})
    with st.container(horizontal=True, vertical_alignment="center"):
        start = (number - 1) * _PAGE
        st.caption(f"{start + 1:,} to {start + len(page.rows):,} of {page.total:,}")
        widgets.downloads(
            lambda: _page(facts, text, kind, 0, page.total).rows,
            "matching facts",
            label="Download the matches",
            rows=page.total,
        )


def readable(facts: Facts, rows: pd.DataFrame) -> pd.DataFrame:
    """A table with relations as their labels, and with the exact names last where they differ."""
    exact = pd.Index(rows["relation"])
    labels = relation_labels(facts)[facts.find_relations(exact)]
    shown = rows.assign(relation=labels, kind=rows["kind"].map(style.KIND_NAMES))
    return shown if labels.equals(exact) else shown.assign(**{"exact name": exact})


def _page(
    facts: Facts, text: str, kind: str | None, number: int, size: int = _PAGE
) -> summary.Page:
    """A relation is found by its label as well as by its exact name."""
    both = replace(facts, relations=facts.relations + " " + relation_labels(facts))
    found = summary.search(both, text, kind, number, size)
    return replace(found, rows=facts.to_frame(found.rows.index.to_numpy()))
