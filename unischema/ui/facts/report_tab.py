"""What the load read, merged and skipped, and the rows that it kept out of training."""

import pandas as pd
import streamlit as st

from unischema.facts.labels import label
from unischema.facts.table import fact_columns
from unischema.ui import literal, session, widgets
from unischema.wording import count
from unischema.workspace import Dataset
from unischema.workspace.judgments import Judgments

_LISTED = 1_000
_TABLES = {
    "skipped": "Skipped rows",
    "patterns": "Commonest patterns",
    "unmatched": "Names that never matched",
    "ambiguous": "Ambiguous aliases",
}
_HEADINGS = {"kb_pairs": "of them in the KB", "left_out": "left out"}


def show(dataset: Dataset) -> None:
    notes = session.workspace().notes(dataset.id)
    if notes.advice:
        st.warning(literal.sentence(notes.advice))
    with st.container(border=True):
        st.text("\n".join([dataset.origin, *notes.lines[:_LISTED]]))
    if dataset.change:
        st.caption("This is what was loaded. The facts have been cleaned since.")
    _offers(dataset)
    for name, title in _TABLES.items():
        if (table := notes.tables.get(name)) is not None:
            with st.expander(f"{title} ({len(table):,})", expanded=name in ("skipped", "patterns")):
                _table(table, title)


def _table(table: pd.DataFrame, title: str) -> None:
    shown = table.head(_LISTED).rename(columns=_HEADINGS)
    if "pattern" in shown:
        shown["pattern"] = shown["pattern"].map(label)
    st.dataframe(shown, hide_index=True, height=min(250, 40 + 35 * len(shown)))
    widgets.downloads(lambda: table, title.lower(), label="Download all", rows=len(table))


def _offers(dataset: Dataset) -> None:
    space = session.workspace()
    tables = space.notes(dataset.id).tables
    if (labelled := space.offered(dataset.id, "judgments")) is not None:
        rows = count(len(labelled), "labelled row")
        with st.container(horizontal=True, vertical_alignment="center"):
            judgments = Judgments(space, dataset.id)
            if _are_judged(labelled, judgments.frame()):
                st.markdown(f"The judgments include the **{rows}**.")
            else:
                true = int(labelled["label"].sum())
                st.markdown(
                    f"**{rows}** ({true:,} true, {len(labelled) - true:,} false) can be "
                    "kept as judgments, unless the labels are placeholders."
                )
                if st.button("Keep as judgments", key=session.scoped("keep")):
                    judgments.add(labelled)
                    st.rerun()
            _download(dataset, "judgments")
    if "candidates" in tables:
        with st.container(horizontal=True, vertical_alignment="center"):
            rows = count(len(tables["candidates"]), "row")
            st.markdown(f"**{rows}** held out or unsure can be ranked on the Predictions page.")
            _download(dataset, "candidates")


def _are_judged(rows: pd.DataFrame, judged: pd.DataFrame) -> bool:
    names = fact_columns(rows)
    known = judged.reindex(columns=names, fill_value="").drop_duplicates()
    return len(rows.merge(known, on=names)) == len(rows)


def _download(dataset: Dataset, name: str) -> None:
    space = session.workspace()
    table = space.notes(dataset.id).tables[name]
    widgets.downloads(lambda: table, name, rows=len(table))
