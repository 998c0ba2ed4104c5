"""P: θ(r, t) = a_r · Σ u[r′] / √n over the n relations r′ ≠ r observed for t.

A row-less universal schema, after Verga, Neelakantan and McCallum (2017).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.model.pooling import Pooling, unit_rows


@dataclass(frozen=True, eq=False)
class PooledRelations(Pooling):
    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        return unit_rows(clues(pairs))

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return [label(name) for name in facts.relations[inputs]]


def clues(pairs: Pairs) -> sparse.csr_array:
    """(pairs, relations) the known patterns of each pair, or its relations if there is no text.

    KB facts are left out beside text: they give their siblings away in training, and the pairs
    that need predictions have none.
    """
    if pairs.facts.is_kb.all():
        return pairs.known
    return pairs.patterns[:, : len(pairs.facts.relations)] if pairs.has_new else pairs.patterns
