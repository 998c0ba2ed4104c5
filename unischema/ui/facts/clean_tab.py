"""Mending a data set: near misses, kinds, rare patterns and attributes. Each step can be undone."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import relation_labels
from unischema.errors import UnischemaError
from unischema.facts import cleaning, summary
from unischema.facts.reading import read_attributes
from unischema.facts.table import KB, TEXT, Facts
from unischema.ui import session, widgets
from unischema.ui.facts.table_tab import readable
from unischema.wording import count
from unischema.workspace import Dataset

_LISTED = 1_000
_HEIGHT = 260


def show(dataset: Dataset, facts: Facts) -> None:
    steps = {"Names": _names, "Kinds": _kinds, "Rare patterns": _rare, "Attributes": _attributes}
    with st.container(horizontal=True, vertical_alignment="center"):
        step = st.segmented_control(
            "What to clean",
            list(steps),
            default="Names",
            required=True,
            key="clean",
            bind="query-params",
            label_visibility="collapsed",
        )
        if dataset.change:
            st.caption(f"Last change: {dataset.change}", text_alignment="right")
            if st.button("Undo", icon=":material/undo:", key=f"undo {dataset.revision}"):
                session.workspace().undo_revision(dataset)
                st.rerun()
    steps[step](dataset, facts)


def misses(facts: Facts) -> pd.DataFrame:
    return session.cached("near misses", lambda: cleaning.near_misses(facts))


def _names(dataset: Dataset, facts: Facts) -> None:
    names = session.cached("name overlap", lambda: summary.name_overlap(facts))
    st.markdown(
        f"Text and KB meet only where names match exactly. **{count(names.both, 'name')}** in "
        f"both, {names.text_only:,} only in text and {names.kb_only:,} only in the KB."
    )
    safe = misses(facts)
    found = session.cached("all near misses", lambda: _with_acronyms(facts, safe))
    if found.empty:
        st.success("No two names differ only in case, spaces, underscores or punctuation.")
        return
    headings = {"into": "merge into", "into_facts": "its facts", "links": "joins text to the KB"}
    shown = found.head(_LISTED)
    shown = shown.assign(links=shown["links"].map({True: "yes", False: "no"}))
    ticked = _ticked(found, shown.rename(columns=headings), f"{dataset.revision}")
    if len(found) > len(safe):
        st.caption("An acronym is merged only if you tick it, because WHO need not be Who.")
    chosen = safe if ticked.empty else ticked
    label = f"Merge {count(len(chosen), 'name' if ticked.empty else 'ticked name')}"
    if st.button(label, type="primary", disabled=chosen.empty, key=f"merge {dataset.revision}"):
        renames = dict(zip(chosen["name"], chosen["into"], strict=True))
        change = f"merged {count(len(renames), 'name')}"
        _apply(dataset, change, cleaning.merge_entities(facts, renames), renames)


def _with_acronyms(facts: Facts, safe: pd.DataFrame) -> pd.DataFrame:
    every = cleaning.near_misses(facts, acronyms=True)
    doubtful = every[~every["name"].isin(safe["name"])].assign(note="acronym")
    return pd.concat([safe.assign(note=""), doubtful], ignore_index=True) if len(doubtful) else safe


def _kinds(dataset: Dataset, facts: Facts) -> None:
    st.markdown("Training is checked on KB relations, and treats text patterns as their evidence.")
    text = st.text_input(
        "Relations whose name has",
        type="search",
        placeholder="Filter the relations",
        label_visibility="collapsed",
        live=True,
    )
    table = session.cached("relations", lambda: summary.facts_per_relation(facts))
    if text := (text or "").strip():
        has = [
            facts.relations[names.str.contains(text, case=False, regex=False)]
            for names in (facts.relations, relation_labels(facts))
        ]
        table = table[table["relation"].isin(has[0].union(has[1]))]
    ticked = _ticked(table, readable(facts, table.head(_LISTED)), f"{dataset.revision} {text}")
    chosen = table if ticked.empty else ticked
    with st.container(horizontal=True):
        for kind, noun in ((KB, "KB relation"), (TEXT, "text pattern")):
            names = chosen["relation"][chosen["kind"] != kind]
            which = "listed" if ticked.empty else "ticked"
            into = f"a {noun}" if len(names) == 1 else f"{noun}s"
            label = f"Turn {len(names):,} {which} into {into}"
            if st.button(label, disabled=names.empty, key=f"{kind} {dataset.revision}"):
                changed = cleaning.set_kind(facts, names.tolist(), kind)
                _apply(dataset, f"made {count(len(names), noun)}", changed)


def _rare(dataset: Dataset, facts: Facts) -> None:
    least = st.number_input("Keep patterns with at least this many facts", 2, value=2, width=320)
    removal = session.cached(("rare", least), lambda: cleaning.rare_patterns(facts, least))
    if removal.patterns.empty:
        st.success(f"No pattern has fewer than {least:,} facts.")
        return
    patterns = count(len(removal.patterns), "pattern")
    st.markdown(
        f"This removes **{patterns}** and {count(removal.facts, 'fact')} "
        f"({removal.facts / len(facts):.1%} of all), and {count(removal.pairs, 'pair')} that "
        "would be left empty. KB relations always stay."
    )
    shown = readable(facts, removal.patterns.head(_LISTED)).drop(columns="kind")
    st.dataframe(shown, hide_index=True, height=_HEIGHT)
    if st.button(f"Drop {patterns}", type="primary", key=f"drop {dataset.revision}"):
        _apply(dataset, f"dropped {patterns}", cleaning.drop_rare_patterns(facts, least))


def _attributes(dataset: Dataset, facts: Facts) -> None:
    st.markdown(
        "Attributes, such as each entity's type, are context for the factorization machine."
    )
    if len(facts.attributes):
        entities = facts.attributes["feature"].value_counts().head(_LISTED)
        table = pd.DataFrame({"attribute": entities.index, "entities": entities.to_numpy()})
        st.dataframe(table, hide_index=True, height=_HEIGHT)
    label = "A table with a column of entities, and one column for each attribute"
    for file in widgets.uploads(label, key=f"attributes {dataset.revision}", several=False):
        changed = facts.with_attributes(read_attributes(file))
        if not (known := changed.attributes["entity"].nunique()):
            raise UnischemaError("The table names no entity of these facts. Check its spellings.")
        entities_known = count(known, "entity", "entities")
        verb = "Replace with" if len(facts.attributes) else "Add"
        if st.button(
            f"{verb} the attributes of {entities_known}",
            type="primary",
            key=session.scoped("attributes"),
        ):
            _apply(dataset, f"gave attributes to {entities_known}", changed)


def _ticked(table: pd.DataFrame, shown: pd.DataFrame, key: str) -> pd.DataFrame:
    """Draw `shown`, the first rows of `table`, and return the rows of `table` that are ticked."""
    event = st.dataframe(
        shown,
        hide_index=True,
        height=_HEIGHT,
        on_select="rerun",
        key=f"ticked {shown.columns[0]} {key}",
    )
    if len(shown) < len(table):
        st.caption(f"The table shows the first {len(shown):,} of {len(table):,}.")
    return table.iloc[event.selection.rows]


def _apply(
    dataset: Dataset,
    change: str,
    facts: Facts,
    renames: Mapping[str, str] | None = None,
) -> None:
    session.workspace().revise(dataset, facts, change, renames)
    st.rerun()
