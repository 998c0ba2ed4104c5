"""Choosing one relation, entity or pair among millions: search on the server, then a short list.

A picker returns an id in `facts`, or None. The URL holds the exact name under the picker's `key`
(a pair's names joined by tabs), so a link with `query_params={key: name}` opens on it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from unischema.analysis import search
from unischema.analysis.catalogue import relation_labels
from unischema.analysis.lookup import entity_id, pair_id, relation_id
from unischema.errors import UnischemaError
from unischema.facts.table import EMPTY, Facts
from unischema.ui import literal

_LISTED = 50


def pair_label(facts: Facts, pair: int) -> str:
    return " · ".join(_names_in(facts, pair))


def picked_value(*names: str) -> str:
    """What the URL holds for a relation's, an entity's or a pair's names."""
    return "\t".join(name for name in names if name)


def set_picked(key: str, *names: str) -> None:
    """Move a picker from a callback, or before it is drawn. No names clear it."""
    st.session_state[f"_picked {key}"] = value = picked_value(*names)
    if value:
        st.query_params[key] = value
    else:
        st.query_params.pop(key, None)


@dataclass(frozen=True)
class _Kind:
    hint: str
    find: Callable[[Facts, str, int], Iterable[int]]
    identify: Callable[[Facts, str], int]
    exact: Callable[[Facts, int], str]
    label: Callable[[Facts, int], str]


def _pick(
    kind: _Kind, facts: Facts, *, key: str, label: str, default: int | None = None
) -> int | None:
    """With a `default` id, something is always picked."""
    query_key, box_key = f"_query {key}", f"_box {key}"
    value = st.query_params.get(key) or st.session_state.get(f"_picked {key}")
    picked = None
    if value:
        try:
            picked = kind.identify(facts, value)
            set_picked(key, value)
        except UnischemaError:  # a name from another data set
            set_picked(key)
    picked = default if picked is None else picked

    def matches() -> list[int]:
        return [int(i) for i in kind.find(facts, st.session_state.get(query_key) or "", _LISTED)]

    def choose(chosen: int | None) -> None:
        set_picked(key, "" if chosen is None else kind.exact(facts, chosen))

    def take_best_match() -> None:
        if st.session_state[query_key] and (best := matches()):
            choose(best[0])

    found = matches()
    options = found if picked is None or picked in found else [picked, *found]
    shown = {option: kind.label(facts, option) for option in options}
    st.session_state[box_key] = picked
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    query = left.text_input(
        label,
        key=query_key,
        type="search",
        placeholder=kind.hint,
        on_change=take_best_match,
        live=True,
    )
    right.selectbox(
        f"Matches: {label}",
        options,
        index=None if default is None else 0,
        format_func=lambda option: shown.get(option, ""),
        key=box_key,
        on_change=lambda: choose(st.session_state[box_key]),
        placeholder="Choose from the best matches",
        label_visibility="collapsed",
    )
    if query and not found:
        st.caption("Nothing matches those words.")
    elif picked is not None and kind is _RELATION and kind.exact(facts, picked) != shown[picked]:
        st.caption(f"Exact name: {literal.markdown(kind.exact(facts, picked))}")
    return picked


def _names_in(facts: Facts, pair: int) -> list[str]:
    return [facts.entities[entity] for entity in facts.pairs[pair] if entity != EMPTY]


_RELATION = _Kind(
    "Search in words",
    search.find_relations,
    relation_id,
    lambda facts, relation: facts.relations[relation],
    lambda facts, relation: relation_labels(facts)[relation],
)
_ENTITY = _Kind(
    "Search by name",
    search.find_entities,
    entity_id,
    lambda facts, entity: facts.entities[entity],
    lambda facts, entity: facts.entities[entity],
)
_PAIR = _Kind(
    "Search by one or both names",
    search.find_pairs,
    lambda facts, value: pair_id(facts, value.split("\t")),
    lambda facts, pair: picked_value(*_names_in(facts, pair)),
    pair_label,
)

pick_relation = partial(_pick, _RELATION, label="Relation")
pick_entity = partial(_pick, _ENTITY, label="Entity")
pick_pair = partial(_pick, _PAIR, label="Pair")
