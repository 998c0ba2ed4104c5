"""F: θ(r, t) = a_r · v_t (Riedel et al. 2013)."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import Part, Reason, blocks
from unischema.model.pooling import unit_rows

_FACTS_AT_ONCE = 16_384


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
            facts, edited = pairs.facts, pairs[pairs.edited]
            rows, position = np.unique(edited.rows, return_inverse=True)
            before = self.fold_in(facts, rows_of(facts.matrix, rows))[position]
            features[pairs.edited] += self.fold_in(facts, edited.known) - before
        return features

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        score = float(self.features(pair)[0] @ self.rows[relation])
        return [Reason("the pair's vector times the relation's", score)]

    def fold_in(self, facts: Facts, observed: sparse.csr_array) -> np.ndarray:
        """The v that training would about give to pairs with these observed relations."""
        if "_typical" not in vars(self):
            # A relation's typical pair vector is taken mostly from pairs that have little else.
            share = _mean(facts.matrix)
            vars(self)["_typical"] = _mean((share * share).T.tocsr()) @ self.vectors
        return unit_rows(observed) @ vars(self)["_typical"]


@dataclass(frozen=True, eq=False)
class SolvedLatent(Latent):
    """F by least squares, where any pair's v is the solution of a small system."""

    basis: np.ndarray
    """a as it was fitted, before any weight or correction."""
    confidence: float
    penalty: float

    def fold_in(self, facts: Facts, observed: sparse.csr_array) -> np.ndarray:
        """Solves (I + c ZᵀZ) x = (1 + c) Zᵀ1 as ALS does, for pairs of each size at once."""
        counts, c = np.diff(observed.indptr), np.float32(self.confidence)
        white, back = self._whitened
        solved = np.zeros((len(counts), dim := len(back)), np.float32)
        for size in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == size)
            eye, ones = np.eye(min(size, dim), dtype=np.float32), np.ones((size, 1), np.float32)
            for block in blocks(len(alike), -(-_FACTS_AT_ONCE // size)):
                z = white[observed.indices[observed.indptr[alike[block], None] + np.arange(size)]]
                if size < dim:  # the same x, from a smaller system
                    x = z.mT @ np.linalg.solve(eye + c * z @ z.mT, ones)
                else:
                    x = np.linalg.solve(eye + c * z.mT @ z, z.mT @ ones)
                solved[alike[block]] = (1 + c) * x[..., 0]
        return solved @ back

    @cached_property
    def _whitened(self) -> tuple[np.ndarray, np.ndarray]:
        back = whitening(self.basis.T @ self.basis, self.penalty)
        return self.basis @ back.T, back


def whitening(gram: np.ndarray, penalty: float) -> np.ndarray:
    """B such that B (gram + penalty · I) Bᵀ is the identity."""
    lower = np.linalg.cholesky(gram + penalty * np.eye(len(gram)))
    return np.linalg.inv(lower).astype(np.float32)


def _mean(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row scaled to sum to 1."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return sparse.csr_array((matrix.data / totals, matrix.indices, matrix.indptr), matrix.shape)
