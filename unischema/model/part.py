"""What every trained component is: a row per relation, times a feature vector per pair."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from unischema.facts.table import EMPTY, Facts
from unischema.model.pairs import Pairs

Matrix = Any
"""A float32 array, dense or CSR."""

_CELLS_AT_ONCE = 4_096
_UNKNOWN = -2
"""The id of an entity that nothing is known of."""


class Reason(NamedTuple):
    """One term of a score, in words."""

    text: str
    contribution: float


class Questions(NamedTuple):
    """Open facts, (entity, relation, ?) or (?, relation, entity), and the entities to try."""

    relations: np.ndarray
    given: np.ndarray
    open_slot: int
    candidates: np.ndarray

    def entities(self, questions: np.ndarray, answers: np.ndarray, arity: int) -> np.ndarray:
        """The pairs made by answering `questions[i]` with `candidates[answers[i]]`."""
        entities = np.full((len(questions), arity), EMPTY, np.int32)
        entities[:, 1 - self.open_slot] = self.given[questions]
        entities[:, self.open_slot] = self.candidates[answers]
        return entities

    def mentioned(self, facts: Facts) -> tuple[np.ndarray, np.ndarray, Pairs]:
        """The questions and answers that share a pair of the table, either way round."""
        asked, answered = facts.linked[self.given][:, self.candidates].nonzero()
        entities = self.entities(asked, answered, facts.arity)
        return asked, answered, Pairs.of_entities(facts, entities)


@dataclass(frozen=True, eq=False)
class Part(ABC):
    """θ(r, t) = rows[r] · features(t). Its fields are what the model file stores."""

    rows: Matrix
    """(relations, width)"""

    variant: ClassVar[str] = ""
    """What tells it from the other parts of its component, if there are any."""
    exact: ClassVar[bool] = True
    """Whether it follows a change in a pair's observed facts exactly, without retraining."""

    @abstractmethod
    def features(self, pairs: Pairs) -> Matrix:
        """(pairs, width)"""

    @abstractmethod
    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        """Terms that sum to the score of one pair."""

    def scaled(self, weight: float) -> Self:
        return replace(self, rows=self.rows * np.float32(weight))

    def with_rows(self, rows: Matrix) -> Self:
        """A copy that keeps whatever has been worked out from its other fields."""
        part = copy.copy(self)
        object.__setattr__(part, "rows", rows)
        return part

    def adjustable(self) -> np.ndarray | bool:
        """The columns of `rows` that may differ between relations."""
        return True

    def relation_vectors(self) -> Matrix:
        """The leading columns of `rows` that place a relation in latent space, without biases."""
        return self.rows

    def entity_vectors(self, facts: Facts) -> Callable[[np.ndarray], np.ndarray] | None:
        """From entity ids to their vectors, if it has any."""
        return None

    def known_words(self, pattern: str) -> list[str] | None:
        """The words of a new pattern that it has learnt; None if it reads no words."""
        return None

    def grid(self, pairs: Pairs, relations: np.ndarray) -> np.ndarray:
        """(relations, pairs) scores."""
        return product(self.rows[relations], self.features(pairs))

    def cells(self, pairs: Pairs, relations: np.ndarray) -> np.ndarray:
        """(pairs,) the score of `relations[i]` for pair i."""
        scores = np.empty(len(pairs), np.float32)
        for block in blocks(len(pairs), _CELLS_AT_ONCE):
            features = self.features(pairs[block].hiding(relations[block]))
            if sparse.issparse(features):  # looks weights up: a relation's row may be long
                at, columns = features.tocoo().coords
                weights = self.rows[relations[block][at], columns] if len(at) else 0
                scores[block] = np.bincount(at, features.data * weights, features.shape[0])
            else:
                scores[block] = np.einsum("ij,ij->i", self.rows[relations[block]], features)
        return scores

    def answers(self, facts: Facts, questions: Questions) -> np.ndarray:
        """(questions, candidates) scores, without building a pair for each of them.

        A pair that the table never mentions scores what each entity does alone, plus their
        `interaction`. The few that it does mention, either way round, are scored one by one.
        """
        relations, given, slot, candidates = questions
        alone = [
            Pairs.of_entities(facts, _alone(ids, at, facts.arity))
            for ids, at in ((given, 1 - slot), (candidates, slot), (np.array([_UNKNOWN]), slot))
        ]
        distinct, position = np.unique(relations, return_inverse=True)
        scores = (self.grid(alone[1], distinct) - self.grid(alone[2], distinct))[position]
        scores += self.cells(alone[0], relations)[:, None] + self.interaction(*alone[:2])
        asked, answered, mentioned = questions.mentioned(facts)
        scores[asked, answered] = self.cells(mentioned, relations[asked])
        return scores

    def interaction(self, given: Pairs, candidates: Pairs) -> np.ndarray | float:
        """What two entities score together beyond the sum of each one alone."""
        return 0.0


def product(rows: Matrix, features: Matrix) -> np.ndarray:
    """`rows @ features.T` as a dense array."""
    if sparse.issparse(features):
        return (features @ rows.T).T.toarray(order="C")
    return rows @ features.T


def blocks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def evenly(length: int, most: int) -> np.ndarray:
    """A sample of positions, spread over all of them."""
    return np.linspace(0, length - 1, min(length, most)).astype(int)


def _alone(ids: np.ndarray, slot: int, arity: int) -> np.ndarray:
    """Pairs of each entity with an unknown one, so that none has a row."""
    entities = np.full((len(ids), arity), EMPTY, np.int32)
    entities[:, :2] = _UNKNOWN
    entities[:, slot] = ids
    return entities
