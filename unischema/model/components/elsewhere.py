"""K: θ(r, t) = Σ_i d[r, i] · Σ x_f u[f] over the roles f that t_i has in pairs other than t.

A role is a relation and a slot, such as "object of `born in`".
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from unischema.caching import once_per
from unischema.facts.labels import label
from unischema.facts.table import EMPTY, Facts, argument_columns
from unischema.model.pairs import Pairs, rows_of
from unischema.model.pooling import Pooling, unit_rows

MOST_ROLES = 16
"""An entity's commonest roles say what it is; more would only cost time."""


@dataclass(frozen=True, eq=False)
class Elsewhere(Pooling):
    per_slot: ClassVar[bool] = True

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        facts, ids = pairs.facts, pairs.entities[:, slot]
        counts = rows_of(_roles(facts), ids)
        for other in range(facts.arity):  # an entity may fill several slots of its own pair
            own = rows_of(facts.matrix, np.where(pairs.entities[:, other] == ids, pairs.rows, -1))
            columns = own.indices + other * len(facts.relations)
            counts = counts - sparse.csr_array((own.data, columns, own.indptr), counts.shape)
        counts.data = np.sqrt(np.maximum(counts.data, 0))
        counts.eliminate_zeros()
        return unit_rows(counts)

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        names = argument_columns(facts.arity)
        return [
            f"elsewhere the {names[slot]} of {label(facts.relations[relation])}"
            for slot, relation in zip(*np.divmod(inputs, len(facts.relations)), strict=True)
        ]


@once_per
def _roles(facts: Facts) -> sparse.csr_array:
    """(entities, slots × relations) how often each entity has each of its commonest roles."""
    pairs, relations = facts.cells
    entities = facts.pairs[pairs]
    roles = relations[:, None] + np.arange(facts.arity, dtype=np.int32) * len(facts.relations)
    used = entities != EMPTY
    counts = sparse.csr_array(
        (np.ones(used.sum(), np.float32), (entities[used], roles[used])),
        shape=(len(facts.entities), facts.arity * len(facts.relations)),
    )
    owner = counts.tocoo().row
    # Among equally common roles, those of common relations are the better learnt.
    strength = counts.data + np.tile(facts.support / (len(facts) + 1), facts.arity)[counts.indices]
    order = np.argsort(owner * (strength.max() + 1) - strength, kind="stable")
    counts.data[order[np.arange(len(order)) - counts.indptr[owner] >= MOST_ROLES]] = 0
    counts.eliminate_zeros()
    return counts
