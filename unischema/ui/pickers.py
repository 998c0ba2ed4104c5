"""Choosing one relation, entity or pair among millions, in a search box.

The address holds the exact name under the picker's `key`, and a pair's names joined by tabs. A page
whose address names none shows the one that was picked last.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from unischema.analysis import search
from unischema.analysis.catalogue import relation_labels
from unischema.analysis.lookup import entity_id, pair_id, relation_id
from unischema.errors import UnischemaError
from unischema.facts.reading import clean_name
from unischema.facts.table import EMPTY, Facts
from unischema.ui import literal, query, session
from unischema.ui.browser_tab import is_going_back
from unischema.ui.search_box import Option, search_box

_LISTED = 50


def set_picked(key: str, value: str) -> None:
    """Move a picker from a callback, or before it is drawn. This closes any open fact."""
    st.session_state[_memory(key)] = value
    query.put(**{key: value}, fact=None)


def picked(key: str) -> str:
    value = st.query_params.get(key, "")
    if not value and not is_going_back() and (value := st.session_state.get(_memory(key), "")):
        st.query_params[key] = value
    st.session_state[_memory(key)] = value
    return value


def _memory(key: str) -> str:
    return session.scoped(f"_picked {key}")


@dataclass(frozen=True)
class _Kind:
    find: Callable[[Facts, str, int], Iterable[int]]
    identify: Callable[[Facts, str], int]
    option: Callable[[Facts, int], Option]

    def matches(self, facts: Facts, text: str) -> list[Option]:
        return [self.option(facts, int(found)) for found in self.find(facts, text, _LISTED)]


def _pick(
    kind: _Kind, facts: Facts, *, key: str, label: str, hint: str, default: int | None = None
) -> int | None:
    """An id in `facts`. With a `default`, something is always picked."""
    chosen, problem = default, None
    if value := picked(key):
        try:
            chosen = kind.identify(facts, value)
        except UnischemaError as error:
            problem = str(error)
            set_picked(key, "")
    search_box(
        label,
        None if chosen is None else kind.option(facts, chosen),
        partial(kind.matches, facts),
        partial(set_picked, key),
        key=f"_box {key}",
        hint=hint,
        clearable=default is None,
    )
    if problem:
        st.warning(literal.sentence(problem))
    return chosen


def pick_name(facts: Facts, *, key: str, label: str, beside: str = "") -> str:
    """An entity's name, or a new one. Entities that share a pair with `beside` come first."""

    def find(text: str) -> list[Option]:
        options = _ENTITY.matches(facts, name := clean_name(text))
        if beside and not name:
            pairs = search.find_pairs(facts, beside, _LISTED)
            rows = (names for pair in pairs if beside in (names := _names_in(facts, pair)))
            partners = [Option(other, other) for row in rows for other in row if other != beside]
            options = list(dict.fromkeys([*partners, *options]))
        is_new = name and all(option.value != name for option in options)
        return options + [Option(name, f"{name} (a new name)")] * bool(is_new)

    name = clean_name(picked(key))
    chosen, choose = Option(name, name), partial(set_picked, key)
    search_box(label, chosen, find, choose, key=f"_box {key}", hint="Any name", clearable=True)
    return name


def _names_in(facts: Facts, pair: int) -> list[str]:
    return [facts.entities[entity] for entity in facts.pairs[pair] if entity != EMPTY]


def _pair_option(facts: Facts, pair: int) -> Option:
    return Option(query.joined(*(names := _names_in(facts, pair))), " · ".join(names))


_RELATION = _Kind(
    search.find_relations,
    relation_id,
    lambda facts, relation: Option(facts.relations[relation], relation_labels(facts)[relation]),
)
_ENTITY = _Kind(
    search.find_entities, entity_id, lambda facts, entity: Option(*[facts.entities[entity]] * 2)
)
_PAIR = _Kind(
    search.find_pairs, lambda facts, value: pair_id(facts, value.split("\t")), _pair_option
)

pick_relation = partial(_pick, _RELATION, label="Relation", hint="Search in your own words")
pick_entity = partial(_pick, _ENTITY, label="Entity", hint="Search by name")
pick_pair = partial(_pick, _PAIR, label="Pair", hint="Search by one or both names")
