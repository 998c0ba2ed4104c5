"""P: θ(r, t) = a_r · Σ u[r′] / √n over the n relations r′ ≠ r observed for t.

A row-less universal schema, after Verga, Neelakantan and McCallum (2017).
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.model.pooling import Pooling, unit_rows


@dataclass(frozen=True, eq=False)
class PooledRelations(Pooling):
    per_pattern: ClassVar[bool] = True

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        return unit_rows(pairs.predictors)

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return [label(name) for name in facts.relations[inputs]]
