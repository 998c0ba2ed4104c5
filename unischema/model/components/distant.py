"""L: θ(r, t) = b_r + Σ w[r, p] over the patterns p of t, for KB relations r (Mintz et al. 2009)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unischema.facts.labels import label
from unischema.model.pairs import Pairs
from unischema.model.part import Part, Reason


@dataclass(frozen=True, eq=False)
class Distant(Part):
    """`rows` is (w, b), sparse. A pattern's row is empty: nothing predicts it."""

    def features(self, pairs: Pairs) -> sparse.csr_array:
        constant = sparse.csr_array(np.ones((len(pairs), 1), np.float32))
        return sparse.hstack([pairs.predictors, constant], format="csr")

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        weights = self.rows[[relation]].toarray()[0]
        patterns = pair.predictors.indices
        return [
            *(Reason(label(pair.facts.relations[p]), float(weights[p])) for p in patterns),
            Reason("how common the relation is", float(weights[-1])),
        ]
