"""Where a run does well and badly: its answers, grouped by the evidence for them."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from unischema.analysis.catalogue import entity_support
from unischema.analysis.review.verdicts import FALSE
from unischema.errors import UnischemaError
from unischema.facts.table import EMPTY, Facts
from unischema.model.pairs import Pairs, rows_of


def slice_of(answers: pd.DataFrame, facts: Facts, by: str) -> pd.Categorical:
    """Each answer's slice under one of `SLICINGS`, given the `facts` that were trained on."""
    if by not in SLICINGS:
        raise UnischemaError(f"There is no slicing {by!r}. Choose among {', '.join(SLICINGS)}.")
    relations = facts.find_relations(answers["relation"])
    return SLICINGS[by](Pairs.of_names(facts, answers), relations)


def slices(answers: pd.DataFrame, facts: Facts, by: str) -> pd.DataFrame:
    """Average precision and errors, for groups of a run's answers.

    Args:
        answers: What `leading` gives for the run.
        facts: The facts that the run was trained on.
        by: How to group: `Facts per pair`, `Relation frequency`, `Kind`, `Entities seen
            elsewhere`, `Subject seen with the relation` or `Object seen with the relation`.

    Returns:
        A frame of `slice true ap false unjudged`. A slice's `ap` is the mean precision at its true
        facts, so the slices average to weighted MAP. The last two count its top-ranked errors.

    Raises:
        UnischemaError: If `by` is none of those.
    """
    false = answers["verdict"] == FALSE
    marked = answers.assign(
        slice=slice_of(answers, facts, by), false=false, unjudged=~answers["hit"] & ~false
    )
    return marked.groupby("slice", observed=True, as_index=False).agg(
        true=("hit", "sum"),
        ap=("precision", "mean"),
        false=("false", "sum"),
        unjudged=("unjudged", "sum"),
    )


def _facts_per_pair(pairs: Pairs, relations: np.ndarray) -> pd.Categorical:
    return _ranges(np.diff(pairs.observed.indptr), [0, 1, 2, 3, 6, 11])


def _relation_frequency(pairs: Pairs, relations: np.ndarray) -> pd.Categorical:
    return _ranges(np.r_[pairs.facts.support, 0][relations], [0, 10, 30, 100, 300, 1000])


def _kind(pairs: Pairs, relations: np.ndarray) -> pd.Categorical:
    codes = np.r_[~pairs.facts.is_kb, 2][relations]
    return _named(codes, "KB relation", "Text pattern", "Unknown")


def _entities(pairs: Pairs, relations: np.ndarray) -> pd.Categorical:
    """An entity is seen if it has a fact with another pair."""
    support = entity_support(pairs.facts)
    mentions = np.column_stack([rows_of(support, ids) for ids in pairs.entities.T])
    seen = mentions > np.diff(pairs.observed.indptr)[:, None]
    codes = seen.any(axis=1).astype(int) + (seen | (pairs.entities == EMPTY)).all(axis=1)
    return _named(codes, "None seen", "Some seen", "All seen")


def _in_relation(slot: int, pairs: Pairs, relations: np.ndarray) -> pd.Categorical:
    """Whether the relation has a fact with the same entity in this slot."""
    facts, slot = pairs.facts, min(slot, pairs.facts.arity - 1)
    rows, columns = facts.cells
    width = len(facts.relations) + 1
    taken = facts.pairs[rows, slot].astype(np.int64) * width + columns
    seen = np.isin(pairs.entities[:, slot].astype(np.int64) * width + relations, taken)
    return _named(seen.astype(int), "New to the relation", "Seen with it")


def _ranges(counts: np.ndarray, starts: list[int]) -> pd.Categorical:
    names = [f"{a}" if b == a + 1 else f"{a} to {b - 1}" for a, b in pairwise(starts)]
    codes = np.searchsorted(starts, counts, "right") - 1
    return _named(codes, *names, f"{starts[-1]:,} or more")


def _named(codes: np.ndarray, *names: str) -> pd.Categorical:
    return pd.Categorical(np.array(names)[codes], categories=names)


SLICINGS: dict[str, Callable[[Pairs, np.ndarray], pd.Categorical]] = {
    "Facts per pair": _facts_per_pair,
    "Relation frequency": _relation_frequency,
    "Kind": _kind,
    "Entities seen elsewhere": _entities,
    "Subject seen with the relation": partial(_in_relation, 0),
    "Object seen with the relation": partial(_in_relation, 1),
}
