"""N: θ(r, t) = Σ w[r, r′] over the relations r′ ≠ r observed for t (Riedel et al. 2013)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.model.part import Part, Reason


@dataclass(frozen=True, eq=False)
class Neighbourhood(Part):
    """`rows` is w. It is sparse: two relations have a weight only if they share a pair."""

    @staticmethod
    def links(facts: Facts) -> sparse.csr_array:
        """A stored zero for each weight to learn."""
        links = (facts.by_relation @ facts.matrix).tocoo()
        row, column = (ids[links.row != links.col] for ids in links.coords)
        return sparse.csr_array((0 * links.data[: len(row)], (row, column)), shape=links.shape)

    @staticmethod
    def most_links(facts: Facts) -> float:
        shared = float((np.diff(facts.matrix.indptr).astype(float) ** 2).sum())
        return min(shared, len(facts.relations) ** 2)

    def features(self, pairs: Pairs) -> sparse.csr_array:
        return pairs.known

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        weights = self.rows[[relation]].toarray()[0]
        return [
            Reason(label(pair.facts.relations[other]), float(weights[other]))
            for other in pair.known.indices
        ]
