"""The optimizer of DistMult, ComplEx and RESCAL.

Each fact asks three questions, for its subject, its relation and its object, each a softmax over
sampled negatives (Chen et al. 2021). The penalty is cubic (Lacroix et al. 2018), and the steps are
AdaGrad's.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unischema.facts.table import EMPTY, Facts
from unischema.model.components.bilinear import Bilinear
from unischema.model.part import Part, blocks
from unischema.model.registry import Component
from unischema.model.settings import Settings
from unischema.training.defaults import graph_letters
from unischema.training.optimizers.kernels import f32, kernel
from unischema.training.optimizers.learner import Fit, Learner, random_vectors

_BATCH, _NEGATIVES = 512, 128
"""A batch shares its negatives, so that scoring them all is one matrix product."""
_STEP, _PENALTY = 0.2, 0.06
"""AdaGrad's first step, and the weight of the cubic penalty, which `shrinkage` multiplies."""
_RELATION_QUESTION = 0.25
"""The weight of asking for the relation, beside 1 for each entity."""
_STEPS_WANTED, _LEAST_EPOCHS, _MOST_EPOCHS = 700_000, 12, 80
"""Convergence depends on the number of steps, so a small graph gets more epochs."""


_LEAST_EFFORT, _WEIGHTS_BESIDE_TEXT = 0.25, (0.1, 0.3)
"""For a graph beside much text. A sparse graph gains little from more."""


def fits(components: list[Component], settings: Settings, facts: Facts, seed: int) -> list[Fit]:
    return [_fit(component, settings, facts, seed) for component in components]


def _fit(component: Component, settings: Settings, facts: Facts, seed: int) -> Fit:
    # Where other components read the text, this one learns from the KB alone, with an effort and
    # a weight that grow with the share of the facts that need it.
    (kind,), (weight,) = component.part_classes(), component.weights.values()
    is_beside_text = graph_letters(settings, facts) not in ("", settings.components)
    if is_beside_text:
        weight *= float(np.interp(facts.graph_share, (0, 1), _WEIGHTS_BESIDE_TEXT))
    relations = np.flatnonzero(facts.is_kb | (not is_beside_text))
    effort = max(_LEAST_EFFORT, facts.graph_share**2) if is_beside_text else 1.0
    size, n = facts.support[relations].sum(), len(facts.entities)
    most = min(kind.dim, int(Bilinear.dim * effort))
    dim = settings.dim or min(most, 128 if n > 100_000 else 32 * int(np.sqrt(n) / 2.8 + 1))
    dim += -dim % kind.floats_per_number
    width = kind.for_relation(*np.zeros((2, 1, dim), np.float32)).shape[1]
    epochs = settings.epochs or epochs_for(size / effort)
    settings = replace(settings, epochs=epochs)  # the same schedule with facts hidden
    return Fit(
        component.letter,
        seed,
        weight,
        cost=epochs * width / 30 * size / len(facts),
        memory=8.0 * (n * dim + (len(facts.relations) + 5_000) * width) + 50 * len(facts),
        start=lambda training, _: BilinearLearner(training, settings, kind, dim, relations, seed),
        tunable=settings.values_of("shrinkage", "dim"),
    )


def epochs_for(facts: float) -> int:
    return int(np.clip(_STEPS_WANTED // facts, _LEAST_EPOCHS, _MOST_EPOCHS))


class _Vectors:
    """A table of vectors that gathers gradients over a batch and then takes one step."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.squared_gradients = values, np.full_like(values, 1e-10)
        self.pending: list[tuple[np.ndarray, np.ndarray]] = []

    def descend(self, step: float) -> None:
        ids = np.concatenate([ids for ids, _ in self.pending])
        distinct, position = np.unique(ids, return_inverse=True)
        total, start = np.zeros((len(distinct), self.values.shape[1]), np.float32), 0
        for ids, gradients in self.pending:
            _add_rows(total, position[start : start + len(ids)], gradients)
            start += len(ids)
        _adagrad(self.values, self.squared_gradients, distinct, total, f32(step))
        self.pending.clear()


class _NegativeSampler:
    """Draws negatives, common ones more often, with the log of each one's chance."""

    def __init__(self, answers: np.ndarray, size: int) -> None:
        weights = np.sqrt(np.bincount(answers, minlength=size) + 1.0)
        self.shares = weights / weights.sum()
        self.bounds = np.cumsum(self.shares)[:-1]

    def draw(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if len(self.shares) <= 2 * _NEGATIVES:
            return np.arange(len(self.shares)), np.zeros(len(self.shares), np.float32)
        ids = np.unique(
            self.bounds.searchsorted(
                (np.arange(_NEGATIVES) + random.random(_NEGATIVES)) / _NEGATIVES
            )
        )
        return ids, np.log(np.minimum(1, _NEGATIVES * self.shares[ids])).astype(np.float32)


class BilinearLearner(Learner):
    def __init__(
        self,
        facts: Facts,
        settings: Settings,
        kind: type[Bilinear],
        dim: int,
        relations: np.ndarray,
        seed: int,
    ) -> None:
        """It learns the facts of these `relations`, and leaves all that is not in them at 0."""
        self.kind, self.penalty = kind, f32(_PENALTY * settings.shrinkage)
        self.epochs = settings.epochs or epochs_for(len(facts))
        self.random = random = np.random.default_rng(seed)
        rows, columns = facts.matrix[:, relations].nonzero()
        binary = (facts.pairs[rows] != EMPTY).all(axis=1)
        # An entity that was only ever a wrong answer would score high with any other such.
        entities, slots = np.unique(facts.pairs[rows[binary], :2], return_inverse=True)
        self.triples = np.column_stack([slots[:, 0], columns[binary], slots[:, 1]])
        self.places = (relations, len(facts.relations)), (entities, len(facts.entities))
        self.entities = _Vectors(random_vectors(random, (len(entities), dim), 0.01))
        width = kind.for_relation(*np.zeros((2, 1, dim), np.float32)).shape[1]
        self.relations = _Vectors(random_vectors(random, (len(relations), width), 0.01))
        self.tables = (self.entities, self.relations, self.entities)
        self.samplers = [
            _NegativeSampler(ids, len(table.values))
            for ids, table in zip(self.triples.T, self.tables, strict=True)
        ]

    def epoch(self, index: int) -> Iterator[float]:
        triples, loss = self.random.permutation(self.triples), 0.0
        yield loss
        for batch in blocks(len(triples), _BATCH):
            loss += self.gradients(triples[batch])
            for table in (self.entities, self.relations):
                table.descend(_STEP * (1 - 0.9 * index / self.epochs))
            yield loss / batch.stop

    def parts(self) -> list[Part]:
        whole = []
        for table, (ids, count) in zip((self.relations, self.entities), self.places, strict=True):
            whole.append(np.zeros((count, table.values.shape[1]), np.float32))
            whole[-1][ids] = table.values
        return [self.kind(*whole)]

    def gradients(self, triples: np.ndarray) -> float:
        """Leave the batch's gradients pending in the tables, and return its loss."""
        kind, ids = self.kind, triples.T
        s, w, o = (table.values[some] for table, some in zip(self.tables, ids, strict=True))
        questions = (kind.for_subject(o, w), kind.for_relation(s, o), kind.for_object(s, w))
        loss, backward, own = 0.0, [], []
        for i, (question, answer) in enumerate(zip(questions, (s, w, o), strict=True)):
            weight = _RELATION_QUESTION if i == 1 else 1.0
            negatives, log_chance = self.samplers[i].draw(self.random)
            vectors = self.tables[i].values[negatives]
            errors = question @ vectors.T - log_chance
            errors[ids[i][:, None] == negatives] = -np.inf
            true = np.einsum("ij,ij->i", question, answer)[:, None]
            top = np.maximum(true, errors.max(axis=1, keepdims=True))
            errors = np.exp(np.maximum(errors - top, -40))  # smaller would be denormal, and slow
            wrong = errors.sum(axis=1, keepdims=True)
            total = wrong + np.exp(true - top)
            loss += weight * float((np.log(total) + top - true).sum())
            errors *= weight / total
            missed = weight * wrong / total
            self.tables[i].pending.append((negatives, errors.T @ question))
            backward.append(errors @ vectors - missed * answer)
            own.append(self.penalty * kind.magnitudes(answer) * answer - missed * question)
        as_s, as_w, as_o = backward
        own[0] += kind.for_subject(o, as_w) + kind.for_subject(as_o, w)
        own[1] += kind.for_relation(as_s, o) + kind.for_relation(s, as_o)
        own[2] += kind.for_object(as_s, w) + kind.for_object(s, as_w)
        for table, some, gradient in zip(self.tables, ids, own, strict=True):
            table.pending.append((some, gradient))
        return loss


@kernel
def _add_rows(total: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for k in range(total.shape[1]):
            total[row, k] += values[i, k]


@kernel
def _adagrad(
    values: np.ndarray,
    squared_gradients: np.ndarray,
    rows: np.ndarray,
    gradients: np.ndarray,
    step: f32,
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for k in range(values.shape[1]):
            squared_gradients[row, k] += gradients[i, k] * gradients[i, k]
            values[row, k] -= step * gradients[i, k] / np.sqrt(squared_gradients[row, k])
