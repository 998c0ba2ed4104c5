"""The shared form of the components that need no vector per pair.

Such a component describes a pair, or each of its entities, by a few weighted inputs (patterns,
words, roles). Each input has a vector, and the description is their weighted sum.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.indexing import ones_at
from unischema.facts.table import EMPTY, Facts, argument_columns
from unischema.model.pairs import Pairs
from unischema.model.part import Part, Reason
from unischema.model.settings import Settings
from unischema.progress import Callback


@dataclass(frozen=True, eq=False)
class Pooling(Part):
    vectors: np.ndarray
    """(inputs, dim)"""

    per_slot: ClassVar[bool] = False
    """Whether it describes each entity, with a relation vector per slot, or the whole pair."""
    per_pattern: ClassVar[bool] = False
    """Whether it learns KB facts from a pair's patterns one at a time.

    How many patterns a pair has tells how it got into the table, not what is true of it: tables
    often keep a pair with one pattern only if the KB knows it.
    """
    by_name: ClassVar[bool] = True
    """Whether `prepare` reads names alone, so that it may see the facts that are held out."""
    interacts: ClassVar[bool] = False
    """Whether its inputs also interact with each other, as in a factorization machine."""
    dim: ClassVar[int] = 32
    epochs: ClassVar[int] = 3
    """What a table of the paper's size needs. A small one gets more, and a huge one fewer."""

    @classmethod
    def prepare(cls, facts: Facts, settings: Settings, watch: Callback) -> dict[str, Any]:
        """The fields that need no training, such as a vocabulary."""
        return {}

    @classmethod
    def most_inputs(cls, facts: Facts) -> int:
        """Roughly how many inputs it has beyond a few for each relation, to foresee its memory."""
        return 0

    @abstractmethod
    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        """(pairs, inputs) weights. `slot` is 0 unless the component is `per_slot`."""

    @abstractmethod
    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        """These inputs in words."""

    def slots(self, facts: Facts) -> range:
        return range(facts.arity if self.per_slot else 1)

    def features(self, pairs: Pairs) -> np.ndarray:
        return np.hstack([self.inputs(pairs, i) @ self.vectors for i in self.slots(pairs.facts)])

    def entity_vectors(self, facts: Facts) -> Callable[[np.ndarray], np.ndarray] | None:
        def pooled(ids: np.ndarray) -> np.ndarray:
            entities = np.full((len(ids), facts.arity), EMPTY, np.int32)
            entities[:, 0] = ids
            return self.inputs(Pairs.of_entities(facts, entities), 0) @ self.vectors

        return pooled if self.per_slot else None

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        reasons, slots = [], self.slots(pair.facts)
        rows = self.rows[relation].reshape(len(slots), -1)
        for slot, name in zip(slots, argument_columns(len(slots)), strict=True):
            inputs = self.inputs(pair, slot)
            terms = inputs.data * (self.vectors[inputs.indices] @ rows[slot])
            prefix = f"{name}: " if self.per_slot else ""
            texts = self.describe(pair.facts, inputs.indices)
            reasons += [Reason(prefix + t, float(x)) for t, x in zip(texts, terms, strict=True)]
        return reasons


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row scaled to length 1, so that a pair with many inputs scores no higher."""
    counts = np.diff(matrix.indptr)
    owner = np.repeat(np.arange(len(counts)), counts)
    lengths = np.sqrt(np.bincount(owner, matrix.data**2, len(counts)))
    data = (matrix.data / lengths[owner]).astype(np.float32)
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def bag_of(
    names: pd.Index, tokens: Callable[[str], Iterable[str]], vocabulary: pd.Index | None = None
) -> tuple[pd.Index, sparse.csr_array]:
    """A vocabulary (built unless given), and which of its tokens each name has."""
    found = [list(tokens(name)) for name in names.tolist()]
    owners = np.repeat(np.arange(len(found)), [len(some) for some in found])
    flat = pd.Index([token for some in found for token in some], dtype="str")
    if vocabulary is None:
        ids, distinct = flat.factorize()
        vocabulary = pd.Index(distinct)
    else:
        ids = vocabulary.get_indexer(flat)
    return vocabulary, ones_at(owners[ids >= 0], ids[ids >= 0], (len(found), len(vocabulary)))
