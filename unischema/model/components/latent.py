"""F: θ(r, t) = a_r · v_t (Riedel et al. 2013)."""

from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import Part, Reason


@dataclass(frozen=True, eq=False)
class Latent(Part):
    """`rows` is a."""

    vectors: np.ndarray
    """(pairs, dim) v."""

    exact: ClassVar[bool] = False

    def features(self, pairs: Pairs) -> np.ndarray:
        features = rows_of(self.vectors, pairs.rows)
        if pairs.edited.any():
            # Training never saw these facts: move v by the change in what the facts suggest.
            edited = pairs[pairs.edited]
            before = rows_of(pairs.facts.matrix, edited.rows)
            features[pairs.edited] += (_mean(edited.known) - _mean(before)) @ self._typical(pairs)
        return features

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        score = float(self.features(pair)[0] @ self.rows[relation])
        return [Reason("the pair's vector times the relation's", score)]

    def _typical(self, pairs: Pairs) -> np.ndarray:
        """Each relation's typical pair vector, taken mostly from pairs that have little else."""
        if self not in _TYPICAL:
            share = _mean(pairs.facts.matrix)
            _TYPICAL[self] = _mean((share * share).T.tocsr()) @ self.vectors
        return _TYPICAL[self]


_TYPICAL: WeakKeyDictionary[Latent, np.ndarray] = WeakKeyDictionary()


def _mean(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row scaled to sum to 1."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return sparse.csr_array((matrix.data / totals, matrix.indices, matrix.indptr), matrix.shape)
