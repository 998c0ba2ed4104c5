"""The relations, pairs or entities that a model finds most like a given one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unischema.analysis.catalogue import highest
from unischema.analysis.lookup import entity_id, pair_id, relation_id
from unischema.analysis.spaces import Space, space_of
from unischema.caching import once_per
from unischema.errors import UnischemaError
from unischema.model.model import Model

_SHOWCASE_AMONG, _SHOWCASE_CANDIDATES = 2_000, 40
"""Few candidates keep the choice among the items that a reader is likely to know."""
_SHOWCASE_NEIGHBOURS = 10
"""As many as a page shows without scrolling."""


def neighbors(
    model: Model,
    *,
    relation: str | None = None,
    pair: Sequence[str] | None = None,
    entity: str | None = None,
    top: int = 10,
    min_support: int | None = None,
) -> pd.DataFrame:
    """The relations, pairs or entities that are nearest to one in latent space.

    Args:
        model: A trained model.
        relation: The relation to start from, by name or by label.
        pair: Or the pair to start from, as its names.
        entity: Or the entity to start from.
        top: How many to list, or 0 for all.
        min_support: List only those with this many facts. By default, rare ones are left out.

    Returns:
        Their names, `similarity` from -1 to 1, `support` and a relation's `kind`, nearest first.
    """
    space, item = item_named(model, relation, pair, entity)
    if top < 0:
        raise UnischemaError(f"top is {top}. Give a number of neighbours, or 0 for all.")
    ids, similarity = nearest(space, item, top or len(space), min_support)
    frame = space.names(ids).assign(similarity=similarity, support=space.support[ids])
    return frame if relation is None else frame.assign(kind=model.facts.kinds[ids])


def item_named(
    model: Model, relation: str | None, pair: Sequence[str] | None, entity: str | None
) -> tuple[Space, int]:
    """The space and the id of the one thing that is named."""
    if sum(given is not None for given in (relation, pair, entity)) != 1:
        raise UnischemaError("Neighbours are those of one thing. Name a relation, pair or entity.")
    if relation is not None:
        return space_of(model, "relation"), relation_id(model.facts, relation)
    if entity is not None:
        return space_of(model, "entity"), entity_id(model.facts, entity)
    return space_of(model, "pair"), pair_id(model.facts, pair or ())


@once_per
def showcase(space: Space) -> int:
    """An item with many facts and close neighbours, for a first look at a space.

    Among relations it is, where possible, a KB relation whose neighbours are text patterns.
    """
    ids, vectors = space.best_supported(_SHOWCASE_AMONG)
    is_common = space.support[ids] >= space.enough_support
    ids, vectors = ids[is_common], vectors[is_common]
    candidates, counts = np.arange(len(ids)), np.ones(len(ids), bool)
    if space.what == "relation" and 0 < (is_kb := space.facts.is_kb[ids]).sum() < len(ids):
        candidates, counts = np.flatnonzero(is_kb), ~is_kb
    candidates = candidates[:_SHOWCASE_CANDIDATES]
    similarity = vectors[candidates] @ vectors.T
    similarity[np.arange(len(candidates)), candidates] = 0
    near = np.argsort(-similarity, axis=1)[:, :_SHOWCASE_NEIGHBOURS]
    closeness = (np.take_along_axis(similarity, near, axis=1) * counts[near]).sum(axis=1)
    return int(ids[candidates[closeness.argmax()]])


def nearest(
    space: Space, item: int, top: int, min_support: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the nearest other items, and their similarity from -1 to 1."""
    least = space.enough_support if min_support is None else min_support
    count = int((space.support >= least).sum())
    if min_support is None:
        count = max(count, top + 1)
    query = space.vectors(np.array([item]))[0]
    if not query.any():
        raise UnischemaError(
            f"The model knows nothing of this {space.what}, so it has no neighbours. {space.advice}"
        )
    similarity = np.full(len(space), -np.inf, np.float32)
    for ids, vectors in space.in_blocks(count):
        similarity[ids] = np.where(vectors.any(axis=1), (vectors @ query).clip(-1, 1), -np.inf)
    similarity[item] = -np.inf
    best = space.order[highest(similarity[space.order], top)]  # ties go to the better supported
    return best, similarity[best]
