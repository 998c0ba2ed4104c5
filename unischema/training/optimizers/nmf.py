"""F with non-negative factors, by multiplicative updates (Lee and Seung 1999).

It minimizes the Kullback–Leibler divergence, as topic models do, which needs the model's value at
the observed cells only.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.components.latent import Latent
from unischema.model.part import Part, blocks
from unischema.model.settings import Settings
from unischema.training.optimizers.learner import Learner

EPOCHS = 40
"""Multiplicative updates converge more slowly than ALS."""
_SMOOTHING = 1e-3
"""Keeps every factor a little above zero, from where a multiplication could not lift it."""


class Nmf(Learner):
    def __init__(self, facts: Facts, settings: Settings, dim: int, seed: int) -> None:
        self.facts, self.epochs = facts, settings.epochs or EPOCHS
        self.smoothing = np.float32(_SMOOTHING * settings.shrinkage)
        random = np.random.default_rng(seed)
        self.a = random.random((len(facts.relations), dim), np.float32) + np.float32(0.1)
        self.a /= self.a.sum(axis=0)
        self.v = facts.matrix @ (self.a / self.a.sum(axis=1, keepdims=True))

    def epoch(self, index: int) -> Iterator[float]:
        # Each column of `a` sums to 1, and so v[t, k] counts the facts of t that topic k explains.
        shares, loss, seen = np.zeros_like(self.a), 0.0, 0
        for block in blocks(len(self.v), 16_384):
            cells, v = self.facts.matrix[block], self.v[block]
            fitted = np.einsum("ij,ij->i", v[cells.tocoo().row], self.a[cells.indices])
            ratio = sparse.csr_array((1 / fitted, cells.indices, cells.indptr), cells.shape)
            shares += ratio.T @ v
            loss, seen = loss + float(v.sum() - np.log(fitted).sum()) - cells.nnz, seen + cells.nnz
            self.v[block] = v * (ratio @ self.a) + self.smoothing
            yield loss / max(seen, 1)
        self.a = self.a * shares + self.smoothing
        self.a /= self.a.sum(axis=0)

    def parts(self) -> list[Part]:
        return [Latent(self.a, self.v)]
