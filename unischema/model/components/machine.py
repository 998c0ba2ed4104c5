"""Q: y = b + Σ w_i x_i + Σ_{i<j} (v_i · v_j) x_i x_j, a factorization machine (Rendle 2010).

One feature is the relation r; the others describe the pair. With s = Σ x_i v_i over those others,

    y = v_r · s  +  [Σ w_i x_i + (|s|² − Σ x_i² |v_i|²) / 2]  +  (b + w_r),

which takes linear time and is again a row, (v_r, 1, b + w_r), times the pair's features.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.indexing import ones_at
from unischema.facts.labels import label
from unischema.facts.table import Facts, argument_columns
from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import Reason
from unischema.model.pooling import Pooling, unit_rows
from unischema.model.settings import Settings
from unischema.progress import Callback


@dataclass(frozen=True, eq=False)
class Machine(Pooling):
    """`vectors` is (v_i, w_i). The inputs are, in order: patterns, the pair, each entity."""

    uses_patterns: bool
    of_pairs: sparse.csr_array
    """(pairs, inputs) each pair's own feature and its context."""
    of_entities: sparse.csr_array
    """(entities, inputs per slot) each entity's own feature and its attributes."""
    pair_inputs: pd.Index
    entity_inputs: pd.Index

    exact: ClassVar[bool] = False
    by_name: ClassVar[bool] = False
    interacts: ClassVar[bool] = True
    dim: ClassVar[int] = 64
    epochs: ClassVar[int] = 6

    @classmethod
    def prepare(cls, facts: Facts, settings: Settings, watch: Callback) -> dict[str, Any]:
        chosen = settings.machine_features.split(",")
        keep = slice(None if "context" in chosen else 0)
        pair_inputs, of_pairs = _table(facts.n_pairs, "pair" in chosen, facts.context[keep])
        entity_inputs, of_entities = _table(
            len(facts.entities), "entities" in chosen, facts.attributes[keep]
        )
        return {
            "uses_patterns": "patterns" in chosen,
            "of_pairs": of_pairs,
            "of_entities": of_entities,
            "pair_inputs": pair_inputs,
            "entity_inputs": entity_inputs,
        }

    @classmethod
    def most_inputs(cls, facts: Facts) -> int:
        return facts.n_pairs + facts.arity * len(facts.entities)

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        patterns = unit_rows(pairs.predictors)
        groups = [
            patterns if self.uses_patterns else sparse.csr_array(patterns.shape, dtype=np.float32),
            rows_of(self.of_pairs, pairs.rows),
            *(rows_of(self.of_entities, ids) for ids in pairs.entities.T),
        ]
        return sparse.hstack(groups, format="csr")

    def features(self, pairs: Pairs) -> np.ndarray:
        inputs = self.inputs(pairs, 0)
        sums = inputs @ self.vectors
        used = self.vectors[inputs.indices, :-1]
        squares = np.einsum("ij,ij->i", used, used) * inputs.data**2
        own = np.bincount(inputs.tocoo().row, squares, len(pairs))
        sums[:, -1] += (np.einsum("ij,ij->i", sums[:, :-1], sums[:, :-1]) - own) / 2
        return np.hstack([sums, np.ones((len(pairs), 1), np.float32)])

    def relation_vectors(self) -> np.ndarray:
        return self.rows[:, :-2]

    def adjustable(self) -> np.ndarray:
        return np.arange(self.rows.shape[1]) != self.rows.shape[1] - 2

    def interaction(self, given: Pairs, candidates: Pairs) -> np.ndarray:
        weight = self.rows[0, -2]
        return weight * self.features(given)[:, :-2] @ self.features(candidates)[:, :-2].T

    def reasons(self, pair: Pairs, relation: int) -> list[Reason]:
        inputs, row = self.inputs(pair, 0), self.rows[relation]
        terms = inputs.data * (self.vectors[inputs.indices] @ row[:-1])
        among = self.features(pair)[0] @ row - terms.sum() - row[-1]
        return [
            *map(Reason, self.describe(pair.facts, inputs.indices), terms.tolist(), strict=True),
            Reason("the pair's features with one another", float(among)),
            Reason("how common the relation is", float(row[-1])),
        ]

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        def text(column: int) -> str:
            if column < len(facts.relations):
                return label(facts.relations[column])
            column -= len(facts.relations)
            if column < self.of_pairs.shape[1]:
                named = column < len(self.pair_inputs)
                return self.pair_inputs[column] if named else "the pair itself"
            slot, column = divmod(column - self.of_pairs.shape[1], self.of_entities.shape[1])
            entity = column - len(self.entity_inputs)
            name = self.entity_inputs[column] if entity < 0 else facts.entities[entity]
            return f"{argument_columns(facts.arity)[slot]}: {name}"

        return [text(column) for column in inputs]


def _table(n: int, itself: bool, features: pd.DataFrame) -> tuple[pd.Index, sparse.csr_array]:
    """The names of `features`, and for each of `n` owners those it has, then its own identity."""
    columns, names = pd.Index(features["feature"]).factorize()
    owners, own = features.iloc[:, 0].to_numpy(), np.arange(n * itself)
    shape = (n, len(names) + len(own))
    return names, ones_at(np.r_[owners, own], np.r_[columns, len(names) + own], shape)
