"""What to predict: each tab of the page draws its controls, and gives a listing or nothing."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from unischema.analysis import typed_patterns
from unischema.analysis.catalogue import highest, relation_labels
from unischema.analysis.listing import Listing
from unischema.analysis.suggestions import MOST_CHARACTERS, candidates_in
from unischema.charts import style
from unischema.facts.reading import clean_name, read_candidates
from unischema.facts.table import KB, TEXT, Facts, argument_columns
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.ui import literal, query, session, widgets
from unischema.ui.corrected_run import CorrectedRun
from unischema.ui.pickers import pick_entity, pick_name, pick_relation, picked
from unischema.ui.predictions import selected
from unischema.wording import count

BROWSE, ASK, SCORE = "Browse", "Ask", "Score a file"
_OF_TEXT = "A text"
_KNOWN_LISTED = 3
_OFFERED_PATTERNS = 300
_SLOTS = {"Either side": "entity", "As subject": "subject", "As object": "object"}


@dataclass(frozen=True)
class Asked:
    listing: Listing
    by_threshold: bool = True
    """A few pairs' relations are all worth seeing, however improbable."""


def follow_earlier_link() -> None:
    """Links of release 0.1.0 name one of eight modes as `of`, and people keep them as bookmarks."""
    if not (mode := st.query_params.get("of")):
        return
    given, changes = st.query_params.get, dict[str, str | None]()
    if mode == "Pair":
        names = given("pair", "").split("\t")
        changes = dict(zip(argument_columns(len(names)), names, strict=False)) | {"pair": None}
    elif mode == "Any fact":
        changes = {"ask": given("relation"), "relation": None}
    elif mode == "Text":
        st.session_state["about"] = _OF_TEXT
    elif mode == "Everything" or (mode == "Entity" and given("one") != "true"):
        changes = {"relation": None}
    tab = {"Candidates": SCORE} | dict.fromkeys(("Pair", "New pair", "Text", "Any fact"), ASK)
    query.put(of=None, one=None, tab=tab.get(mode), **changes)


def _browse(model: Model) -> Asked:
    """In a graph, an entity and a relation ask the open question (entity, relation, ?)."""
    facts, filters = model.facts, dict[str, Any]()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        relation = pick_relation(facts, key="relation", hint="All relations")
        entity = pick_entity(facts, key="entity", hint="All entities")
        if entity is not None:
            slot = _SLOTS[widgets.choice("Its place", list(_SLOTS), "place")]
            filters[slot] = facts.entities[entity]
        if relation is None:
            filters["kind"] = _kind(facts)
        else:
            filters["relations"] = [facts.relations[relation]]
    return _listed((relation, entity), **filters)


def _ask(model: Model) -> Asked | None:
    has_text = not model.facts.is_kb.all()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        about = has_text and widgets.choice("About", ["A pair or a fact", _OF_TEXT], "about")
    return _text(model, row) if about == _OF_TEXT else _pair_or_fact(model, row)


def _score(model: Model) -> Asked | None:
    # An uploader drops its file once it is not drawn, so the session keeps the file instead.
    kept, turn = session.scoped("_candidates"), st.session_state.get("_candidate files", 0)
    file = st.session_state.get(kept)
    if file:
        read: Callable[[], pd.DataFrame | None] = partial(read_candidates, file[1])
    else:
        read = partial(session.workspace().candidates, session.need_dataset().id)
    key = "candidates", file and file[0]
    label = "Pairs to rank (subject, object, any pattern), or facts (subject, relation, object)"
    for upload in [] if file else widgets.uploads(label, key=f"{kept} {turn}", several=False):
        st.session_state[kept] = st.session_state[f"{kept} {turn}"].file_id, upload
        st.session_state["_candidate files"] = turn + 1
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        if file:
            remove = partial(st.session_state.pop, kept, None)
            st.button("Choose another file", icon=":material/upload:", on_click=remove)
        if (table := session.cached(key, read)) is None:
            st.caption("Upload a table of candidates. It may name pairs that the model never saw.")
            return None
        source = literal.markdown(file[1].name) if file else "this data set"
        st.caption(f"Showing {count(len(table), 'candidate')} of {source}.")
        kind = None if "relation" in table else _kind(model.facts)
    return _listed(key, candidates=table, kind=kind)


def _pair_or_fact(model: Model, row: DeltaGenerator) -> Asked | None:
    """Rank a pair's relations or, once a relation is named, explain that one fact."""
    facts, slots = model.facts, argument_columns(model.facts.arity)
    is_first_visit = session.scoped("_asked") not in st.session_state
    st.session_state[session.scoped("_asked")] = True
    if is_first_visit and not any(map(picked, slots)):
        example = facts.pair_names(np.array([_pair_without_kb_fact(facts)])).iloc[0]
        query.put(**dict(zip(slots, example, strict=True)))
    with row:
        names = [pick_name(facts, key=slots[0], label="Subject")]
        relation = pick_relation(facts, key="ask", hint="All relations")
        for slot in slots[1:]:
            names.append(pick_name(facts, key=slot, label=slot.capitalize(), beside=names[0]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        patterns = _added_patterns(facts)
        kind = _kind(facts) if relation is None else None
    for line in typed_patterns.matches(model, pd.Index(patterns, dtype="str")):
        st.text(line)
    if not names[0] or not facts.takes[:, sum(map(bool, names))].any():
        st.caption("Give the names. The model need not have seen them.")
        return None
    rows = [(*names, pattern) for pattern in patterns or [""]]
    table = pd.DataFrame(rows, columns=[*slots, "pattern"], dtype="str")
    if relation is None:
        return replace(_listed(tuple(rows), candidates=table, kind=kind), by_threshold=False)
    with st.container(width=720):
        fact = (names[0], facts.relations[relation], *(names[1:] or [""]))
        selected.show(CorrectedRun.current().model, fact, table)
    return None


def _added_patterns(facts: Facts) -> list[str]:
    patterns = st.multiselect(
        "Add what you observed for them",
        relation_labels(facts).take(highest(facts.support, _OFFERED_PATTERNS)),
        key="patterns",
        bind="query-params",
        persist_state="session",
        accept_new_options=True,
        select_all=False,
        placeholder="Add what you observed for them"
        + session.cached("example pattern", lambda: _example_pattern(facts)),
        label_visibility="collapsed",
    )
    return [clean_name(pattern) for pattern in patterns]


def _text(model: Model, row: DeltaGenerator) -> Asked | None:
    with row:
        kind = _kind(model.facts)
    with st.form("text", border=False):
        text = st.text_area(
            "A sentence or paragraph that mentions entities of this data set",
            key="_text",
            max_chars=MOST_CHARACTERS,
            persist_state="session",
            placeholder=_example_sentence(model.facts),
        )
        st.form_submit_button("Suggest relations", type="primary")
    if not text.strip():
        return None
    table = session.cached(("text", text), lambda: candidates_in(text, model.facts))
    _say_what_is_known(model.facts, table)
    found = _listed(("text", text), candidates=table, kind=kind)
    return replace(found, by_threshold=False)


def _say_what_is_known(facts: Facts, table: pd.DataFrame) -> None:
    """Only new facts are ranked, so a text about a known one would seem to be misread."""
    names = table[["subject", "object"]].drop_duplicates()
    rows, relations = Pairs.of_names(facts, names).known.nonzero()
    known = [
        f" · {relation_labels(facts)[relation]} · ".join(names.iloc[row])
        for row, relation in zip(rows, relations, strict=True)
        if facts.is_kb[relation]
    ]
    if known:
        listed = ", ".join(map(literal.markdown, known[:_KNOWN_LISTED]))
        more = f" and {len(known) - _KNOWN_LISTED:,} more" * (len(known) > _KNOWN_LISTED)
        st.caption(f"Already in the KB, so not ranked: {listed}{more}.")


def _listed(what: Hashable, **selection: Any) -> Asked:
    key = what, selection.get("kind"), *selection
    return Asked(CorrectedRun.current().listing(key, **selection))


def _kind(facts: Facts) -> str | None:
    if facts.is_kb.all() or not facts.is_kb.any():
        return None
    kinds = {f"{style.KIND_NAMES[kind]}s": kind for kind in (KB, TEXT)}
    return kinds[widgets.choice("Predict", list(kinds), "kind")]


def _pair_without_kb_fact(facts: Facts) -> int:
    """The pair with the most patterns among those that the KB lacks."""
    in_kb = facts.matrix @ facts.is_kb > 0
    return int((np.diff(facts.matrix.indptr) - len(facts) * in_kb).argmax())


def _example_pattern(facts: Facts) -> str:
    """The pattern that most often comes with a KB fact, so that the example changes the ranking."""
    patterns = np.flatnonzero(~facts.is_kb)
    with_kb = facts.by_relation[patterns] @ (facts.kb_counts > 0)
    if not with_kb.any():
        return ""
    # The 20 keeps a rare pattern from winning on a few lucky pairs.
    best = patterns[(with_kb / (facts.support[patterns] + 20)).argmax()]
    return f", such as: {relation_labels(facts)[best]}"


def _example_sentence(facts: Facts) -> str | None:
    return (
        facts.evidence["sentence"].iloc[len(facts.evidence) // 2] if len(facts.evidence) else None
    )


TABS: dict[str, Callable[[Model], Asked | None]] = {BROWSE: _browse, ASK: _ask, SCORE: _score}
