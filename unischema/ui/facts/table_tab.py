"""The searchable table of facts, one page at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import relation_labels
from unischema.analysis.review.verdicts import digest_of
from unischema.charts import style
from unischema.facts import summary
from unischema.facts.table import KB, TEXT, Facts
from unischema.ui import session, verdict_column, widgets
from unischema.ui.corrected_run import store
from unischema.ui.tables import clickable, sorted_positions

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
            on_change=_to_first_page,
        )
        choice = st.segmented_control(
            "Kind",
            list(_KINDS),
            default="All",
            required=True,
            key="kind",
            bind="query-params",
            on_change=_to_first_page,
        )
        text, kind = text or "", _KINDS[choice]
        first = session.cached(("search", text, kind), lambda: _page(facts, text, kind, 0))
        last = max(-(-first.total // _PAGE), 1)
        number = st.number_input("Page", 1, last, key="page", bind="query-params", width=130)
    start = (number - 1) * _PAGE
    if first.total and (sort := st.query_params.get("sort")):
        key = "sorted", text, kind, sort, digest_of(store().frame())
        order = session.newest("order", key, lambda: _sorted(facts, text, kind, sort))
        page = replace(first, rows=facts.to_frame(order[start : start + _PAGE]))
    else:
        page = first if number == 1 else _page(facts, text, kind, number - 1)
    if not page.total:
        st.info("No fact has all of those words.")
        return
    shown = verdict_column.marked(readable(facts, page.rows), page.rows)
    columns = {"verdict": verdict_column.column()}
    clickable(shown, None, key="facts", in_view=11, paged=True, column_config=columns)
    with st.container(horizontal=True, vertical_alignment="center"):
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


def _to_first_page() -> None:
    st.session_state["page"] = 1


def _sorted(facts: Facts, text: str, kind: str | None, sort: str) -> np.ndarray:
    """The positions of all the matches, in that order."""
    rows = _page(facts, text, kind, 0, len(facts)).rows
    return rows.index.to_numpy()[
        sorted_positions(verdict_column.marked(readable(facts, rows), rows), sort)
    ]


def _page(
    facts: Facts, text: str, kind: str | None, number: int, size: int = _PAGE
) -> summary.Page:
    """A relation is found by its label as well as by its exact name."""
    both = replace(facts, relations=facts.relations + " " + relation_labels(facts))
    found = summary.search(both, text, kind, number, size)
    return replace(
        found, rows=facts.to_frame(found.rows.index.to_numpy()).set_axis(found.rows.index)
    )
