"""From a name that a user typed to its id, or to an error that suggests what was meant."""

import bisect
import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from unischema.analysis.catalogue import relation_labels
from unischema.errors import UnischemaError
from unischema.facts.reading import as_name, clean_name
from unischema.facts.table import EMPTY, Facts


def relation_id(facts: Facts, name: str) -> int:
    """By exact name, or else by readable label."""
    name = as_name(name)
    if (found := _position(facts.relations, name)) is not None:
        return found
    readable = relation_labels(facts)
    if name in readable:
        return int(readable.get_indexer(pd.Index([name]))[0])
    raise _unknown("relation", name, readable)


def entity_id(facts: Facts, name: str) -> int:
    name = as_name(name)
    if (found := _position(facts.entities, name)) is not None:
        return found
    raise _unknown("entity", name, facts.entities)


def pair_id(facts: Facts, names: Sequence[str]) -> int:
    """The row of the pair with these entities."""
    names = [names] if isinstance(names, str) else names
    ids = [entity_id(facts, name) for name in names if as_name(name)]
    slots = np.array([ids + [EMPTY] * (facts.arity - len(ids))])
    if len(ids) <= facts.arity and (row := int(facts.find_pairs(slots)[0])) >= 0:
        return row
    raise UnischemaError(
        f"No fact is about the pair {tuple(names)!r}. Check the order of its names, or ask about "
        "one of its entities."
    )


def _position(ordered: pd.Index, name: str) -> int | None:
    """A binary search, which spares hashing millions of names for one look-up."""
    for spelling in (name, clean_name(name)):
        at = bisect.bisect_left(ordered, spelling)
        if at < len(ordered) and ordered[at] == spelling:
            return at
    return None


def _unknown(what: str, name: str, known: pd.Index) -> UnischemaError:
    containing = known[np.asarray(known.str.contains(name, case=False, regex=False))]
    close = sorted(containing[:1000], key=len)[:3] or difflib.get_close_matches(
        name, known[np.asarray(known.str.startswith(name[:1]))][:20_000].tolist()
    )
    remedy = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Check its spelling."
    return UnischemaError(f"The model has no {what} {name!r}. {remedy}")
