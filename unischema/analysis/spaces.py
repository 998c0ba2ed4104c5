"""Relations, pairs and entities as unit vectors, whatever components a model has.

Each component has its own view of an item. The views are centred and set side by side, so that
the similarity of two items is the mean of the components' cosines, each weighted by how much that
component moves the scores.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.analysis.catalogue import (
    entity_support,
    pair_labels,
    pair_support,
    relation_labels,
    roles,
)
from unischema.caching import once_per
from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.diagnostics import has_learnt_nothing, what_would_work
from unischema.model.hubs import capped
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import Part, blocks, evenly
from unischema.model.pooling import unit_rows

What = Literal["relation", "pair", "entity"]

_ENOUGH_SUPPORT = {"relation": 8, "pair": 2, "entity": 3}
"""With fewer facts, a vector is mostly noise and would turn up as everything's neighbour."""
_FEWEST_CANDIDATES = 50
"""In a small data set, that bar is lowered until this many items pass it."""
_SAMPLE, _BLOCK = 512, 8_192
_FLOATS_KEPT = 128_000_000
_LINK_DIM = 128
"""Weights between relations are reduced to vectors of this length, about as long as F's."""
_LEAST_WEIGHT = 1e-6


class View(NamedTuple):
    vectors: Callable[[Any], np.ndarray]
    """From ids, or for pairs from `Pairs`, to one row each."""
    weight: float


@dataclass(frozen=True, eq=False)
class Space:
    facts: Facts
    what: What
    support: np.ndarray
    """The number of facts of each item."""
    views: list[View]
    advice: str
    """What would work where the model knows nothing of an item."""
    _kept: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.support)

    @cached_property
    def order(self) -> np.ndarray:
        """The ids, best supported first."""
        return np.argsort(-self.support, kind="stable")

    @property
    def enough_support(self) -> int:
        """Rarer items have noisy vectors. Small data sets lower the bar."""
        last = self.order[min(_FEWEST_CANDIDATES, len(self)) - 1]
        return int(min(_ENOUGH_SUPPORT[self.what], self.support[last]))

    def vectors(self, items: np.ndarray | Pairs) -> np.ndarray:
        """(items, width) unit vectors, or zeros where the model knows nothing."""
        joined = []
        for raw, centre, view in zip(self._raw(items), self._centres, self.views, strict=True):
            centred = _unit(raw - centre) * raw.any(axis=1, keepdims=True)
            joined.append(centred * np.float32(view.weight**0.5))
        return _unit(np.hstack(joined))

    def in_blocks(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The ids and vectors of the `count` best supported items."""
        for block in blocks(min(count, len(self)), _BLOCK):
            ids = self.order[block.start : block.start + _BLOCK]
            if (vectors := self._kept.get(block.start)) is None:
                vectors = self.vectors(ids)
                if block.stop * vectors.shape[1] <= _FLOATS_KEPT:
                    self._kept[block.start] = vectors
            yield ids[: block.stop - block.start], vectors[: block.stop - block.start]

    def best_supported(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        ids, vectors = zip(*self.in_blocks(count), strict=True)
        return np.concatenate(ids), np.vstack(vectors)

    def names(self, ids: np.ndarray) -> pd.DataFrame:
        """The column `relation` or `entity`, or the columns `subject`, `object`, ..."""
        if self.what == "pair":
            return self.facts.pair_names(ids)
        names = self.facts.relations if self.what == "relation" else self.facts.entities
        return pd.DataFrame({self.what: names.take(ids)})

    def labels(self, ids: np.ndarray) -> list[str]:
        if self.what == "relation":
            return relation_labels(self.facts).take(ids).tolist()
        names = self.names(ids)
        return (pair_labels(names) if self.what == "pair" else names["entity"]).tolist()

    def _raw(self, items: np.ndarray | Pairs) -> list[np.ndarray]:
        if self.what == "pair" and not isinstance(items, Pairs):
            items = Pairs.of_rows(self.facts, items)
        return [_unit(view.vectors(items)) for view in self.views]

    @cached_property
    def _centres(self) -> list[np.ndarray]:
        """Each view's mean, which would make all items alike. That of few items is shrunk to 0."""
        return [raw.sum(axis=0) / (len(raw) + 10) for raw in self._raw(evenly(len(self), _SAMPLE))]


@once_per
def space_of(model: Model, what: What) -> Space:
    facts, advice = model.facts, what_would_work(model)
    if what == "relation":
        views = [View(rows.__getitem__, weight) for _, rows, weight in _relation_vectors(model)]
        return Space(facts, what, facts.support, views, advice)
    if what == "pair":
        views = [View(partial(_of_pairs, p, rows), w) for p, rows, w in _relation_vectors(model)]
        return Space(facts, what, pair_support(facts), views, advice)
    return Space(facts, what, entity_support(facts), _entity_views(model), advice)


@once_per
def _relation_vectors(model: Model) -> list[tuple[Part | None, np.ndarray, float]]:
    """Each part, a dense vector for each relation, and the part's weight.

    A part that has weights between relations instead of vectors is given as None.
    """
    facts = model.facts
    pairs, relations = (
        Pairs.of_rows(facts, evenly(facts.n_pairs, _SAMPLE)),
        evenly(len(facts.relations), _SAMPLE),
    )
    found: list[tuple[Part | None, np.ndarray, float]] = []
    for part in model.parts:
        if (weight := float(part.grid(pairs, relations).std(axis=1).mean())) < _LEAST_WEIGHT:
            continue  # it learnt nothing, and its vectors are as they were drawn
        if sparse.issparse(part.rows):
            found.append((None, _factorized(part.rows[:, : len(facts.relations)]), weight))
        elif (vectors := part.relation_vectors()).size:
            found.append((part, vectors, weight))
    if model.settings.dim == 0:  # the linear model has no vectors, which leaves the facts
        linked = capped(facts)
        return [(None, _factorized(linked.by_relation @ linked.matrix), 1.0)]
    if not found or has_learnt_nothing(model):
        advice = what_would_work(model)
        raise UnischemaError(f"The model could learn nothing, so it has no neighbours. {advice}")
    return found


def _factorized(links: sparse.csr_array) -> np.ndarray:
    """Vectors that are alike for relations that are linked, or linked to the same others."""
    from sklearn.utils.extmath import randomized_svd

    both_ways = links.maximum(0) + links.T.maximum(0)
    own = both_ways.max(axis=1).toarray() + 1e-6
    profiles = unit_rows(sparse.csr_array(both_ways + sparse.diags_array(own)))
    left, sizes, _ = randomized_svd(profiles, min(_LINK_DIM, len(own)), n_iter=2, random_state=0)
    return _unit(left * sizes)


def _of_pairs(part: Part | None, rows: np.ndarray, pairs: Pairs) -> np.ndarray:
    return pairs.known @ rows if part is None else part.features(pairs)[:, : rows.shape[1]]


def _entity_views(model: Model) -> list[View]:
    facts, views, others = model.facts, [], []
    for part, rows, weight in _relation_vectors(model):
        if part and (vectors := part.entity_vectors(facts)):
            views.append(View(vectors, weight))
        else:
            others.append((weight, rows))
    if others:  # these know pairs only, so an entity is what it does in each slot
        rows = _unit(max(others, key=lambda other: other[0])[1])
        slots = [roles(facts, slot).sqrt() for slot in range(facts.arity)]
        weight = sum(weight for weight, _ in others)
        views.append(View(lambda ids: np.hstack([slot[ids] @ rows for slot in slots]), weight))
    return views


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
