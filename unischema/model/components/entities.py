"""E: θ(r, t) = Σ_i d[r, i] · e[t_i], with one vector per slot i (Riedel et al. 2013)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unischema.facts.table import Facts
from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import Part, Reason


@dataclass(frozen=True, eq=False)
class Entities(Part):
    """`rows` is d, with the slots side by side."""

    vectors: np.ndarray
    """(entities, dim) e."""

    def features(self, pairs: Pairs) -> np.ndarray:
        return np.hstack([rows_of(self.vectors, ids) for ids in pairs.entities.T])

    def entity_vectors(self, facts: Facts) -> Callable[[np.ndarray], np.ndarray]:
        return self.vectors.__getitem__

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        terms = (self.features(pair)[0] * self.rows[relation]).reshape(pair.facts.arity, -1)
        return [
            Reason(f"{slot}: {name}", float(term.sum()))
            for (slot, name), term in zip(pair.names().iloc[0].items(), terms, strict=False)
            if name
        ]
