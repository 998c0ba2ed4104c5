"""R: θ(r, (s, o)) = a_r · Σ u[r′] / √n over the n relations r′ observed for (o, s)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs, rows_of
from unischema.model.pooling import Pooling, unit_rows


@dataclass(frozen=True, eq=False)
class Reversed(Pooling):
    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        return unit_rows(rows_of(pairs.facts.matrix, pairs.reverse_rows))

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return [f"the other way round: {label(name)}" for name in facts.relations[inputs]]
