"""The labels and the support of relations, entities and pairs."""

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.caching import once_per
from unischema.facts.indexing import ones_at
from unischema.facts.labels import label, labels
from unischema.facts.table import EMPTY, Facts, arguments_in


@once_per
def relation_labels(facts: Facts) -> pd.Index:
    return labels(facts.relations)


def label_of(facts: Facts, name: str) -> str:
    """The label of a relation's exact name, which may be new to the facts."""
    at = int(facts.find_relations([name])[0])
    return relation_labels(facts)[at] if at >= 0 else label(name)


def exact_names(facts: Facts, names: pd.Index) -> pd.Index:
    """Labels replaced by the relations that they stand for. Other names stay as they are."""
    if (exact := facts.find_relations(names) >= 0).all():
        return names
    ids = relation_labels(facts).get_indexer(names)
    return names.where(exact | (ids < 0), facts.relations.take(ids))


def pair_labels(names: pd.DataFrame) -> pd.Series:
    """`subject · object` for each row of a frame with those columns."""
    first, *others = arguments_in(names)
    text = names[first]
    for slot in others:
        text = text + (" · " + names[slot]).where(names[slot] != "", "")
    return text


def pair_support(facts: Facts) -> np.ndarray:
    """The number of facts of each pair."""
    return np.diff(facts.matrix.indptr)


@once_per
def entity_support(facts: Facts) -> np.ndarray:
    """The number of facts that each entity takes part in."""
    used = facts.pairs != EMPTY
    counts = np.broadcast_to(pair_support(facts)[:, None], used.shape)
    return np.bincount(facts.pairs[used], counts[used], len(facts.entities)).astype(np.int64)


@once_per
def roles(facts: Facts, slot: int) -> sparse.csr_array:
    """(entities, relations) how often each entity fills this slot of each relation."""
    used = np.flatnonzero(facts.pairs[:, slot] != EMPTY)
    fills = ones_at(facts.pairs[used, slot], used, (len(facts.entities), facts.n_pairs))
    return fills @ facts.matrix


def highest(values: np.ndarray, limit: int) -> np.ndarray:
    """The positions of the highest values above -inf, highest first and ties in order."""
    found = np.flatnonzero(values > -np.inf)
    if 0 < limit < len(found):
        cut = np.partition(values[found], -limit)[-limit]
        found = np.r_[np.flatnonzero(values > cut), np.flatnonzero(values == cut)[:limit]]
    return found[np.argsort(-values[found], kind="stable")][:limit]
