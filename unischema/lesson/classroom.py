"""The classroom matrix in the order in which it is taught, with the truth about its empty cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.facts.samples import load_sample
from unischema.facts.table import Facts
from unischema.metrics import average_precision
from unischema.model.pairs import Pairs
from unischema.model.part import Part

Cell = tuple[int, int]
"""A row and a column, as they are shown."""


@dataclass(frozen=True, eq=False)
class Classroom:
    """Every (rows, columns) array of the lesson is in this order, with patterns before the KB."""

    facts: Facts
    rows: np.ndarray
    """The pair id of each row."""
    columns: np.ndarray
    """The relation id of each column."""
    true: np.ndarray
    """bool (rows, columns): what holds in the world. No model sees it."""

    @cached_property
    def observed(self) -> np.ndarray:
        return self.facts.matrix.toarray()[np.ix_(self.rows, self.columns)] > 0

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of_rows(self.facts, self.rows)

    @property
    def relations(self) -> list[str]:
        return self.facts.relations[self.columns].tolist()

    @property
    def is_kb(self) -> np.ndarray:
        return self.facts.is_kb[self.columns]

    @property
    def rankable(self) -> np.ndarray:
        """bool (columns,): the column has both a fact and an empty cell."""
        counts = self.facts.support[self.columns]
        return (counts > 0) & (counts < len(self.rows))

    def cell(self, subject: str, relation: str, object: str) -> Cell:
        entities = self.facts.entities.get_indexer(pd.Index([subject, object]))
        pair = self.facts.find_pairs(entities[None])[0]
        return self.rows.tolist().index(pair), self.relations.index(relation)

    def observing(self, observed: np.ndarray) -> Self:
        """The same rows and columns, with only these cells observed."""
        rows, columns = observed.nonzero()
        changed = replace(self, facts=self.facts.with_cells(self.rows[rows], self.columns[columns]))
        if not changed.rankable.any():
            raise UnischemaError(
                "No column has both a fact and an empty cell, so there is nothing to learn. "
                "Reset the lesson."
            )
        return changed

    def edited(self, edits: Iterable[Cell]) -> Self:
        """With a fact added to each of these cells, or removed from it."""
        observed = self.observed.copy()
        for cell in edits:
            observed[cell] = not observed[cell]
        return self.observing(observed)

    def scores(self, parts: Sequence[Part]) -> np.ndarray:
        """(rows, columns) θ."""
        return np.sum([part.grid(self.pairs, self.columns) for part in parts], axis=0).T

    def map_of_gaps(self, scores: np.ndarray) -> float:
        """How well each column ranks its true empty cells above its false ones; 0 if none can."""
        gaps, false = self.true & ~self.observed, ~self.true & ~self.observed
        precisions = [
            average_precision(scores[gaps[:, column], column], scores[false[:, column], column])
            for column in np.flatnonzero(gaps.any(axis=0))
        ]
        return float(np.mean(precisions)) if precisions else 0.0


@cache
def load_classroom() -> Classroom:
    """The sample as it ships. Its file lists similar pairs, and similar relations, together."""
    facts = load_sample("classroom")
    listed, gaps = (
        pd.read_csv(bundled("data", "classroom", name), sep="\t")
        for name in ("facts.tsv", "gaps.tsv")
    )
    known = pd.concat([listed, gaps])
    pairs = Pairs.of_names(facts, known).rows
    relations = facts.find_relations(known["relation"])
    rows, columns = (pd.unique(ids[: len(listed)]) for ids in (pairs, relations))
    columns = columns[np.argsort(facts.is_kb[columns], kind="stable")]
    true = np.zeros(facts.matrix.shape, bool)
    true[pairs, relations] = True
    return Classroom(facts, rows, columns, true[np.ix_(rows, columns)])
