"""θ(r, (s, o)) = e_sᵀ W_r e_o, for three shapes of W_r.

The score is linear in each of e_s, W_r and e_o. So a model is three products, each of which
leaves one of them out; they answer questions, and they are also all the gradients there are.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from unischema.facts.table import Facts
from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import Part, Questions, Reason


@dataclass(frozen=True, eq=False)
class Bilinear(Part):
    """`rows` is W, flattened."""

    vectors: np.ndarray
    """(entities, dim) e."""

    dim: ClassVar[int] = 512
    floats_per_number: ClassVar[int] = 1

    @staticmethod
    @abstractmethod
    def for_relation(subjects: np.ndarray, objects: np.ndarray) -> np.ndarray:
        """θ = for_relation(e_s, e_o) · W_r"""

    @staticmethod
    @abstractmethod
    def for_object(subjects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """θ = for_object(e_s, W_r) · e_o"""

    @staticmethod
    @abstractmethod
    def for_subject(objects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """θ = for_subject(e_o, W_r) · e_s"""

    @staticmethod
    def magnitudes(values: np.ndarray) -> np.ndarray:
        """The size of the number that each entry is, or is a half of."""
        return np.abs(values)

    def features(self, pairs: Pairs) -> np.ndarray:
        return self.for_relation(*(rows_of(self.vectors, ids) for ids in pairs.entities.T[:2]))

    def entity_vectors(self, facts: Facts) -> Callable[[np.ndarray], np.ndarray]:
        return self.vectors.__getitem__

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        score = float(self.features(pair)[0] @ self.rows[relation])
        return [Reason("the two entities' vectors, through the relation", score)]

    def answers(self, facts: Facts, questions: Questions) -> np.ndarray:
        ask = self.for_object if questions.open_slot else self.for_subject
        asked = ask(self.vectors[questions.given], self.rows[questions.relations])
        return asked @ self.vectors[questions.candidates].T


class DistMult(Bilinear):
    """W_r is diagonal (Yang et al. 2015)."""

    for_relation = for_object = for_subject = staticmethod(np.multiply)  # type: ignore[assignment]


class ComplEx(Bilinear):
    """W_r is diagonal and complex (Trouillon et al. 2016)."""

    floats_per_number: ClassVar[int] = 2

    @staticmethod
    def for_relation(subjects: np.ndarray, objects: np.ndarray) -> np.ndarray:
        return _real(_complex(subjects).conj() * _complex(objects))

    @staticmethod
    def for_object(subjects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _real(_complex(subjects) * _complex(rows))

    @staticmethod
    def for_subject(objects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _real(_complex(objects) * _complex(rows).conj())

    @staticmethod
    def magnitudes(values: np.ndarray) -> np.ndarray:
        return _real(np.abs(_complex(values)) * np.complex64(1 + 1j))


class Rescal(Bilinear):
    """W_r is a full matrix (Nickel, Tresp and Kriegel 2011)."""

    dim: ClassVar[int] = 40

    @staticmethod
    def for_relation(subjects: np.ndarray, objects: np.ndarray) -> np.ndarray:
        return (subjects[:, :, None] * objects[:, None, :]).reshape(-1, subjects.shape[1] ** 2)

    @staticmethod
    def for_object(subjects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.vecmat(subjects, rows.reshape(*subjects.shape, subjects.shape[1]))

    @staticmethod
    def for_subject(objects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.matvec(rows.reshape(*objects.shape, objects.shape[1]), objects)


def _complex(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values).view(np.complex64)


def _real(values: np.ndarray) -> np.ndarray:
    return values.view(np.float32)
