"""The optimizer of pooled components and of the factorization machine."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from unischema.facts.indexing import ones_at
from unischema.facts.table import Facts
from unischema.model.components.words import pattern_words
from unischema.model.hubs import capped
from unischema.model.pairs import Pairs
from unischema.model.part import Part
from unischema.model.pooling import Pooling, unit_rows
from unischema.model.registry import Component
from unischema.model.settings import Settings
from unischema.progress import Callback
from unischema.training.optimizers.kernels import f32
from unischema.training.optimizers.learner import Fit, Learner, random_vectors
from unischema.training.optimizers.softmax_kernel import Embedded, run_batches

_BATCH = 128
"""The other pairs of a batch are a fact's negatives, and the cost grows with their number."""
_STEP, _RELATION_PENALTY = 0.15, 0.01
"""AdaGrad's first step, and the L2 penalty on relation vectors, which `shrinkage` multiplies."""
_FIRST_PENALTY, _LAST_PENALTY = 0.15, 0.05
"""The penalty on inputs falls, so stopping early also chooses it."""
_FACTS_PER_CHUNK, _CHUNKS_KEPT = 131_072, 12
"""Examples are built a chunk at a time, and so many chunks are cached between epochs."""
_STEPS_WANTED, _MOST_EPOCHS, _MANY_FACTS = 250_000, 40, 4_000_000
"""Convergence depends on the number of steps, so a small table gets more epochs."""
_PATTERNS_PER_FACT = 4
"""A KB fact is learnt from at most this many patterns, so that no pair outweighs the others."""

Examples = tuple[sparse.csr_array, np.ndarray, np.ndarray]
"""Inputs, with the relation (and slot) that each row of them holds for, and its offset."""


def fits(components: list[Component], settings: Settings, facts: Facts, seed: int) -> list[Fit]:
    words = cache(lambda: pattern_words(facts)[1])
    return [
        _fit(component, kind, settings, facts, words, seed)
        for component in components
        for kind in component.part_classes()
    ]


def _fit(
    component: Component,
    kind: type[Pooling],
    settings: Settings,
    facts: Facts,
    words: Callable[[], sparse.csr_array],
    seed: int,
) -> Fit:
    prepared: dict[str, Any] = {}
    epochs = settings.epochs or epochs_for(facts, kind)
    settings = replace(settings, epochs=epochs)  # the same schedule with facts hidden

    def start(training: Facts, watch: Callback) -> Learner:
        if not (prepared and kind.by_name):  # hiding facts leaves the names as they are
            prepared.update(kind.prepare(training, settings, watch), rows=None, vectors=None)
        return Softmax(training, settings, kind(**prepared), words(), seed)

    slots, dim = facts.arity if kind.per_slot else 1, settings.dim or kind.dim
    inputs = 12 * slots * len(facts.relations) + kind.most_inputs(facts)
    return Fit(
        f"{component.letter} {kind.variant}".strip(),
        seed,
        component.weights[kind.__name__],
        cost=epochs * slots * (0.5 + dim / 100),
        memory=4.0 * dim * inputs + 30 * len(facts),
        start=start,
        tunable=settings.values_of("shrinkage", "dim"),
    )


def epochs_for(facts: Facts, kind: type[Pooling]) -> int:
    if len(facts) > _MANY_FACTS:
        return kind.epochs // 2
    return max(kind.epochs, min(_MOST_EPOCHS, _STEPS_WANTED // len(facts)))


class Softmax(Learner):
    def __init__(
        self, facts: Facts, settings: Settings, blank: Pooling, words: sparse.csr_array, seed: int
    ) -> None:
        """`blank` has every field but its parameters; `words` is (relations, vocabulary)."""
        facts = capped(facts)
        self.facts, self.blank, self.shrinkage = facts, blank, settings.shrinkage
        self.epochs = settings.epochs or epochs_for(facts, type(blank))
        self.random = random = np.random.default_rng(seed)
        self.machine = blank.interacts
        self.slots = blank.slots(facts)
        dim = (blank.dim if settings.dim is None else settings.dim) + self.machine

        # A relation's vector is its own plus those of its words, so rare patterns borrow too.
        made_of = sparse.eye_array(len(facts.relations), dtype=np.float32, format="csr")
        if not self.machine:
            made_of = unit_rows(sparse.hstack([made_of, unit_rows(words)], format="csr"))
        self.made_of = sparse.block_diag([made_of] * len(self.slots), format="csr")
        n_inputs = blank.inputs(Pairs.of_rows(facts, np.arange(1)), 0).shape[1]
        self.vectors = np.zeros((n_inputs, dim), np.float32)  # an input never seen says nothing
        self.relation_vectors = random_vectors(random, (self.made_of.shape[1], dim), 0.1)
        self.squared_gradients = np.full(n_inputs, 0.01, np.float32)
        self.relation_squared_gradients = np.full(self.made_of.shape[1], 0.01, np.float32)

        self.cells, order = facts.cells, random.permutation(len(facts))
        self.chunks = np.array_split(order, -(-len(order) // _FACTS_PER_CHUNK))
        self.kept: dict[int, Examples] = {}

    def epoch(self, index: int) -> Iterator[float]:
        size = _STEP * (1 - 0.9 * index / self.epochs)
        penalty = np.geomspace(_FIRST_PENALTY, _LAST_PENALTY, self.epochs + 1)[index + 1]
        relations = self._embedded(
            self.made_of, self.relation_vectors, self.relation_squared_gradients, _RELATION_PENALTY
        )
        loss, seen = 0.0, 0
        for chunk in range(len(self.chunks)):
            inputs, targets, offsets = self._examples(chunk)
            pairs = self._embedded(inputs, self.vectors, self.squared_gradients, penalty)
            step = f32(size / self._sensitivity(inputs))
            order = self.random.permutation(np.flatnonzero(np.diff(inputs.indptr)).astype(np.int32))
            for ids in np.array_split(order, len(order) // 32_768 + 1):
                loss += run_batches(
                    pairs, relations, ids, targets[ids], offsets[ids], _BATCH, step, self.machine
                )
                seen += len(ids)
                yield loss / max(seen, 1)

    def parts(self) -> list[Part]:
        rows = np.hstack(np.split(self.made_of @ self.relation_vectors, len(self.slots)))
        if self.machine:  # a softmax within each relation leaves its bias to be counted
            bias = np.log((self.facts.support + 0.5) / self.facts.n_pairs).astype(np.float32)
            rows = np.column_stack([rows[:, :-1], np.ones_like(bias), bias])
        return [replace(self.blank, rows=rows, vectors=self.vectors)]

    def _sensitivity(self, inputs: sparse.csr_array) -> float:
        """A machine's inputs interact, so with more and longer ones, a step moves a score more."""
        if not self.machine:
            return 1
        weight = (inputs.data**2).sum() / max(inputs.shape[0], 1)
        return max(1, weight * (self.vectors.shape[1] / self.blank.dim) ** 0.5)

    def _embedded(
        self,
        inputs: sparse.csr_array,
        vectors: np.ndarray,
        squared_gradients: np.ndarray,
        penalty: float,
    ) -> Embedded:
        # One type for the indices means one compilation.
        starts, columns = (np.asarray(ids, np.int32) for ids in (inputs.indptr, inputs.indices))
        return Embedded(
            starts, columns, inputs.data, vectors, squared_gradients, f32(penalty * self.shrinkage)
        )

    def _examples(self, chunk: int) -> Examples:
        if chunk in self.kept:
            return self.kept[chunk]
        rows, relations = (ids[np.sort(self.chunks[chunk])] for ids in self.cells)
        pairs = Pairs.of_rows(self.facts, rows)
        # A batch holds a pair as often as it has facts; the machine's biases must not learn that.
        offsets = -np.log(np.diff(pairs.observed.indptr), dtype=np.float32) * self.machine
        pairs = pairs.hiding(relations)
        if self.blank.per_pattern and self.facts.has_text.any():
            pairs, owners = _one_pattern_each(pairs, self.facts.is_kb[relations], self.random)
            relations, offsets = relations[owners], offsets[owners]
        examples = (
            sparse.vstack([self.blank.inputs(pairs, slot) for slot in self.slots], format="csr"),
            np.concatenate([relations + slot * len(self.facts.relations) for slot in self.slots]),
            np.tile(offsets, len(self.slots)),
        )
        if chunk < _CHUNKS_KEPT:
            self.kept[chunk] = examples
        return examples


def _one_pattern_each(
    pairs: Pairs, split: np.ndarray, random: np.random.Generator
) -> tuple[Pairs, np.ndarray]:
    """The pairs, with those to `split` replaced by a few copies that each show one pattern.

    Also returns the position of each one's original.
    """
    patterns = pairs.predictors
    counts = np.diff(patterns.indptr)
    taken = np.minimum(counts, _PATTERNS_PER_FACT) * split
    owners = np.repeat(np.arange(len(pairs)), taken)
    # Evenly spaced from a random start, so that no pattern is taken twice.
    place = np.arange(len(owners)) - (np.cumsum(taken) - taken)[owners]
    place = (place + random.random(len(pairs))[owners]) * counts[owners] // taken[owners]
    chosen = patterns.indices[patterns.indptr[owners] + place.astype(int)]
    shown = ones_at(np.arange(len(owners)), chosen, (len(owners), patterns.shape[1]))
    owners = np.r_[owners, np.flatnonzero(~split)]
    observed = sparse.vstack([shown, patterns[~split]], format="csr")
    return replace(pairs[owners], observed=observed), owners
