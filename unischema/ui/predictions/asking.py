"""What to predict: each way of asking draws its controls, and gives a listing or nothing."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis import search, typed_patterns
from unischema.analysis.catalogue import entity_support, highest, relation_labels
from unischema.analysis.listing import Listing
from unischema.analysis.suggestions import MOST_CHARACTERS, candidates_in
from unischema.charts import style
from unischema.facts.reading import clean_name, read_candidates
from unischema.facts.table import KB, TEXT, Facts, argument_columns
from unischema.model.hubs import prominence
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.ui import literal, session, widgets
from unischema.ui.choosing import choice
from unischema.ui.predictions import selected
from unischema.ui.review import Review

_KNOWN_LISTED = 3
_OFFERED_PATTERNS = 300
_SLOTS = {"Either side": "entity", "As subject": "subject", "As object": "object"}


@dataclass(frozen=True)
class Asked:
    listing: Listing
    by_threshold: bool = True
    """A few pairs' relations are all worth seeing, however improbable."""


Way = Callable[[Model], Asked | None]


def choose_way(facts: Facts) -> Way:
    offered = [name for name in _WAYS if name != "Text" or not facts.is_kb.all()]
    return _WAYS[choice("Predictions of", offered, "of")]


def _relation(model: Model) -> Asked:
    name = model.facts.relations[_pick_relation(model.facts)]
    return _listed(name, relations=[name])


def _pair(model: Model) -> Asked:
    facts = model.facts
    default = session.cached("an open pair", lambda: _open_pair(facts))
    pair = widgets.pick_pair(facts, key="pair", default=default)
    names = facts.pair_names(np.array([pair]))
    return replace(_listed(pair, candidates=names, kind=_kind(facts)), by_threshold=False)


def _entity(model: Model) -> Asked:
    """In a graph this asks the open questions (entity, relation, ?) and (?, relation, entity)."""
    facts = model.facts
    default = int(entity_support(facts).argmax())
    name = facts.entities[widgets.pick_entity(facts, key="entity", default=default) or 0]
    with st.container(horizontal=True, vertical_alignment="center"):
        slot = _SLOTS[choice("Its place", list(_SLOTS), "place")]
        one = st.toggle("One relation only", key="one", bind="query-params")
        among: dict[str, Any] = {} if one else {"kind": _kind(facts)}
    if one:
        among["relations"] = [facts.relations[_pick_relation(facts)]]
    return _listed((slot, name, *among.get("relations", ())), **{slot: name}, **among)


def _everything(model: Model) -> Asked:
    return _listed(None, kind=_kind(model.facts))


def _candidates(model: Model) -> Asked | None:
    dataset = session.need_dataset()
    files = widgets.uploads(
        "Pairs to rank (subject, object, and any pattern), or facts to score (subject, relation, "
        "object)",
        key=(uploader := f"_candidates {dataset.id}"),
        several=False,
    )
    key = "candidates", st.session_state[uploader].file_id if files else None
    stored = partial(session.workspace().candidates, dataset.id)
    table = session.cached(key, partial(read_candidates, files[0]) if files else stored)
    if table is None:
        st.caption("Upload a table of candidates. They may name pairs that the model never saw.")
        return None
    if not files:
        st.caption(f"Showing the {widgets.count(len(table), 'candidate')} of this data set.")
    kind = None if "relation" in table else _kind(model.facts)
    return _listed(key, candidates=table, kind=kind)


def _new_pair(model: Model) -> Asked | None:
    facts = model.facts
    names = _typed_names(facts)
    patterns = st.multiselect(
        "What is observed for them",
        relation_labels(facts).take(highest(facts.support, _OFFERED_PATTERNS)),
        key="patterns",
        bind="query-params",
        accept_new_options=True,
        select_all=False,
        placeholder="Choose known patterns, or type your own"
        + session.cached("example pattern", lambda: _example_pattern(facts)),
    )
    for line in typed_patterns.matches(
        model, pd.Index([clean_name(p) for p in patterns], dtype="str")
    ):
        st.text(line)
    if not names[0] or not facts.takes[:, sum(map(bool, names))].any():
        st.caption("Type the names. The model need not have seen them.")
        return None
    rows = [(*names, clean_name(pattern)) for pattern in patterns or [""]]
    table = pd.DataFrame(rows, columns=[*argument_columns(facts.arity), "pattern"], dtype="str")
    found = _listed(tuple(rows), candidates=table, kind=_kind(facts))
    return replace(found, by_threshold=False)


def _text(model: Model) -> Asked | None:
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
    found = _listed(("text", text), candidates=table, kind=_kind(model.facts))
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


def _any_fact(model: Model) -> None:
    facts = model.facts
    subject, *others = _typed_names(facts)
    relation = facts.relations[_pick_relation(facts)]
    if subject and facts.takes[:, 1 + sum(map(bool, others))].any():
        with st.container(width=720):
            selected.show(Review.current().model, (subject, relation, *(others or [""])))
    else:
        st.caption("Type the names, to see what the model makes of that fact and why.")


def _listed(what: Hashable, **selection: Any) -> Asked:
    key = what, selection.get("kind"), *selection
    return Asked(Review.current().listing(key, **selection))


def _kind(facts: Facts) -> str | None:
    if facts.is_kb.all() or not facts.is_kb.any():
        return None
    kinds = {f"{style.KIND_NAMES[kind]}s": kind for kind in (KB, TEXT)}
    return kinds[choice("Predict", list(kinds), "kind")]


def _pick_relation(facts: Facts) -> int:
    default = int(prominence(facts).argmax())
    return widgets.pick_relation(facts, key="relation", default=default) or 0


def _typed_names(facts: Facts) -> list[str]:
    """A name for each slot. A known name in another case is taken for that name."""
    slots, names = argument_columns(facts.arity), []
    for slot, column in zip(slots, st.columns(len(slots)), strict=True):
        name = clean_name(column.text_input(slot.capitalize(), key=slot, bind="query-params"))
        close = facts.entities[search.find_entities(facts, name, 3)].tolist() if name else []
        same = [known for known in close if known.casefold() == name.casefold()]
        if close and not same:
            column.text(f"A new name. Known: {'; '.join(close)}")
        names.append(same[0] if same and name not in same else name)
    return names


def _open_pair(facts: Facts) -> int:
    """The pair with the most patterns among those that the KB lacks."""
    in_kb = facts.matrix @ facts.is_kb > 0
    return int((np.diff(facts.matrix.indptr) - len(facts) * in_kb).argmax())


def _example_pattern(facts: Facts) -> str:
    """The pattern that best tells of a KB relation, so that the example does something."""
    patterns = np.flatnonzero(~facts.is_kb)
    with_kb = facts.by_relation[patterns] @ (facts.kb_counts > 0)
    if not with_kb.any():
        return ""
    best = patterns[(with_kb / (facts.support[patterns] + 20)).argmax()]
    return f", such as: {relation_labels(facts)[best]}"


def _example_sentence(facts: Facts) -> str | None:
    return (
        facts.evidence["sentence"].iloc[len(facts.evidence) // 2] if len(facts.evidence) else None
    )


_WAYS: dict[str, Way] = {
    "Relation": _relation,
    "Pair": _pair,
    "Entity": _entity,
    "Everything": _everything,
    "Candidates": _candidates,
    "New pair": _new_pair,
    "Text": _text,
    "Any fact": _any_fact,
}
