"""Counts, small excerpts and a search of a fact table, computed on ids and not on names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.reading import clean_name
from unischema.facts.table import KB, Facts

_CORNER_CANDIDATES = 2_000
"""This many of a relation's pairs are enough to tell which relations go with it."""


@dataclass(frozen=True)
class Counts:
    facts: int
    pairs: int
    entities: int
    kb_relations: int
    patterns: int
    kb_facts: int
    density: float
    """The share of the matrix that is observed."""


@dataclass(frozen=True)
class Overlap:
    """How many pairs, or names, occur in the KB alone, in text alone, and in both."""

    kb_only: int
    text_only: int
    both: int


@dataclass(frozen=True, eq=False)
class Page:
    rows: pd.DataFrame
    """As `Facts.to_frame`, indexed by position in `Facts.cells`."""
    total: int
    """The number of matches on all pages."""


def counts(facts: Facts) -> Counts:
    kb_facts = int(np.count_nonzero(facts.is_kb[facts.matrix.indices]))
    return Counts(
        facts=len(facts),
        pairs=facts.n_pairs,
        entities=len(facts.entities),
        kb_relations=int(facts.is_kb.sum()),
        patterns=int((~facts.is_kb).sum()),
        kb_facts=kb_facts,
        density=len(facts) / (facts.n_pairs * len(facts.relations)),
    )


def facts_per_pair(facts: Facts, relations: np.ndarray | None = None) -> np.ndarray:
    """Each pair's number of facts, among all relations or a mask of them."""
    if relations is None:
        return np.diff(facts.matrix.indptr)
    return (facts.matrix @ relations.astype(np.float32)).astype(np.int64)


def pair_sizes(facts: Facts) -> pd.DataFrame:
    """`facts pairs`: how many pairs have each number of facts."""
    pairs = np.bincount(facts_per_pair(facts))
    return pd.DataFrame({"facts": np.flatnonzero(pairs), "pairs": pairs[pairs > 0]})


def facts_per_relation(facts: Facts) -> pd.DataFrame:
    """Count each relation's facts.

    Args:
        facts: The facts to count.

    Returns:
        A frame of `relation kind facts`, the commonest first.
    """
    table = pd.DataFrame({"relation": facts.relations, "kind": facts.kinds, "facts": facts.support})
    return table.sort_values("facts", ascending=False, kind="stable", ignore_index=True)


def facts_per_entity(facts: Facts) -> tuple[np.ndarray, np.ndarray]:
    """How often each entity is named in KB facts, and in text facts."""

    def named(per_pair: np.ndarray) -> np.ndarray:
        size = len(facts.entities) + 1
        total = np.sum([np.bincount(ids + 1, per_pair, size) for ids in facts.pairs.T], axis=0)
        return total[1:].astype(np.int64)

    in_kb = facts_per_pair(facts, facts.is_kb)
    return named(in_kb), named(facts_per_pair(facts) - in_kb)


def pair_overlap(facts: Facts) -> Overlap:
    """Count the pairs that text and KB share. From those, a model learns what patterns mean.

    Args:
        facts: The facts to count.

    Returns:
        The numbers of pairs that are `kb_only`, `text_only` and in `both`.
    """
    in_kb = facts_per_pair(facts, facts.is_kb)
    return _overlap(in_kb, facts_per_pair(facts) - in_kb)


def name_overlap(facts: Facts) -> Overlap:
    """How many names match exactly between text and KB."""
    return _overlap(*facts_per_entity(facts))


def _overlap(in_kb: np.ndarray, in_text: np.ndarray) -> Overlap:
    both = int(np.count_nonzero((in_kb > 0) & (in_text > 0)))
    return Overlap(int(np.count_nonzero(in_kb)) - both, int(np.count_nonzero(in_text)) - both, both)


def corner(facts: Facts, n_pairs: int = 20, n_relations: int = 12) -> pd.DataFrame:
    """A small, well-filled part of the matrix: booleans, with relations' names as the columns.

    The index has the pairs' names (`subject`, `object`, ...). It shows a few large KB relations,
    the relations that share most pairs with them, and typical pairs. Patterns come first.
    """
    n_relations = min(n_relations, len(facts.relations))
    groups = _relation_groups(facts, n_relations)
    relations = np.concatenate(groups)
    relations = relations[np.argsort(facts.is_kb[relations], kind="stable")]
    if facts.n_pairs <= n_pairs:
        pairs = np.arange(facts.n_pairs)
    else:
        pairs = np.zeros(0, np.int64)
        for done, group in enumerate([*groups, relations]):
            share = -(-(n_pairs - len(pairs)) // max(len(groups) - done, 1))
            ids, filled = np.unique(facts.by_relation[group].indices, return_counts=True)
            best = ids[np.argsort(-filled, kind="stable")[:n_pairs]]
            pairs = np.r_[pairs, best[~np.isin(best, pairs)][:share]]
    return pd.DataFrame(
        facts.matrix[pairs][:, relations].toarray() > 0,
        index=pd.MultiIndex.from_frame(facts.pair_names(pairs)),
        columns=facts.relations.take(relations),
    )


def _relation_groups(facts: Facts, n_relations: int, size: int = 4) -> list[np.ndarray]:
    """Groups of relations that share pairs, each around one that the earlier groups leave out."""
    support = facts.support
    free = np.ones(len(support), bool)
    novelty = np.ones(len(support))
    groups = []
    while (wanted := min(size, n_relations - int((~free).sum()))) > 0:
        seed = np.lexsort((support * novelty, facts.is_kb, free))[-1]
        pairs = facts.by_relation[[seed]].indices
        pairs = pairs[:: 1 + len(pairs) // _CORNER_CANDIDATES]
        shared = np.bincount(facts.matrix[pairs].indices, minlength=len(support))
        shared = shared * support[seed] / max(len(pairs), 1)
        novelty *= 1 - np.minimum(shared / np.maximum(support, 1), 1)
        free[seed] = False
        closeness = shared / np.sqrt(np.maximum(support, 1))
        others = np.lexsort((closeness, ~facts.is_kb & (shared > 0), free))[::-1][: wanted - 1]
        free[others] = False
        groups.append(np.r_[seed, others])
    return groups


def search(
    facts: Facts, text: str = "", kind: str | None = None, page: int = 0, size: int = 100
) -> Page:
    """The facts in whose names every word of `text` occurs, literally and in any case.

    Pages count from 0, and a page past the end gives the last one.
    """
    relations, per_pair = facts.matrix.indices, facts_per_pair(facts)
    found = np.ones(len(facts), bool) if kind is None else (facts.is_kb == (kind == KB))[relations]
    for word in set(clean_name(text).split()):
        entities = np.r_[_contain(facts.entities, word), False]  # the last is for an empty slot
        in_pair = np.any([entities[ids] for ids in facts.pairs.T], axis=0)
        found &= np.repeat(in_pair, per_pair) | _contain(facts.relations, word)[relations]
    matches = np.flatnonzero(found)
    start = max(min(page, (len(matches) - 1) // size), 0) * size
    shown = matches[start : start + size]
    return Page(facts.to_frame(shown).set_axis(pd.Index(shown)), len(matches))


def _contain(names: pd.Index, word: str) -> np.ndarray:
    found = pc.match_substring(pa.array(names), word, ignore_case=True)
    return found.to_numpy(zero_copy_only=False)
