"""A batch of pairs to score: rows of the fact table, or pairs that it never mentions."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.errors import UnischemaError
from unischema.facts.indexing import ones_at
from unischema.facts.table import EMPTY, Facts, argument_columns, arguments_in, names_frame, turned

_MOST_OBSERVED = 500_000_000
"""A pair that is asked about n times is held n times. More would take over 4 GB."""


@cache
def _no_names() -> pd.Index:
    return pd.Index([], dtype="str")


@dataclass(frozen=True, eq=False)
class Pairs:
    """All that a component may know of some pairs.

    Ids past the end of `facts.entities` or `facts.relations` stand for the new names.
    """

    facts: Facts
    entities: np.ndarray
    """(n, arity) entity ids."""
    rows: np.ndarray
    """(n,) each pair's row in the fact table, or -1."""
    observed: sparse.csr_array
    """(n, relations + new patterns) what is observed for each pair."""
    edited: np.ndarray
    """(n,) whether the user added or removed observed facts since training."""
    is_new: np.ndarray
    """(n,) whether the pair, or text about it, came after the facts were loaded."""
    new_entities: pd.Index = field(default_factory=_no_names)
    new_patterns: pd.Index = field(default_factory=_no_names)

    @classmethod
    def of_rows(cls, facts: Facts, rows: np.ndarray) -> Self:
        neither = np.zeros(len(rows), bool)
        return cls(facts, facts.pairs[rows], rows, facts.matrix[rows], neither, neither)

    @classmethod
    def of_entities(cls, facts: Facts, entities: np.ndarray) -> Self:
        """Pairs given by entity ids (n, arity), whether or not the table has a row for them."""
        rows = facts.find_pairs(entities)
        known = rows[rows >= 0]
        if (facts.matrix.indptr[known + 1] - facts.matrix.indptr[known]).sum() > _MOST_OBSERVED:
            raise UnischemaError(
                f"The pairs of these facts have over {_MOST_OBSERVED:,} observed facts to weigh. "
                "Ask about fewer at once, or drop the rare patterns of the largest pairs."
            )
        observed = rows_of(facts.matrix, rows)
        return cls(facts, entities, rows, observed, np.zeros(len(rows), bool), rows < 0)

    @classmethod
    def of_names(cls, facts: Facts, frame: pd.DataFrame) -> Self:
        """One pair for each row of `frame`, which has the columns `subject`, `object`, ..."""
        for extra in set(arguments_in(frame)) - set(argument_columns(facts.arity)):
            if (frame[extra].fillna("") != "").any():
                raise UnischemaError(
                    f"The model's facts have no {extra}. Leave that argument out, or train again."
                )
        entities, new = entity_ids(facts, frame, _no_names())
        return replace(cls.of_entities(facts, entities), new_entities=new)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return replace(
            self,
            entities=self.entities[which],
            rows=self.rows[which],
            observed=self.observed[which],
            edited=self.edited[which],
            is_new=self.is_new[which],
        )

    def with_text(self, positions: np.ndarray, patterns: pd.Index) -> Self:
        """`adding` patterns that the user read in new text."""
        is_new = self.is_new.copy()
        is_new[positions] = True
        return replace(self.adding(positions, patterns), is_new=is_new)

    def adding(self, positions: np.ndarray, patterns: pd.Index) -> Self:
        """With `patterns[i]`, known or new, also observed for the pair at `positions[i]`."""
        ids, new = _ids_in(self.relation_names, patterns)
        rows, columns = self.observed.nonzero()
        shape = (len(self), self.observed.shape[1] + len(new))
        observed = ones_at(np.r_[rows, positions], np.r_[columns, ids], shape)
        grown = np.diff(observed.indptr) > np.diff(self.observed.indptr)
        return replace(
            self,
            observed=observed,
            edited=self.edited | grown,
            new_patterns=self.new_patterns.append(new),
        )

    def removing(self, relations: np.ndarray) -> Self:
        """As if `relations[i]` had never been observed for pair i."""
        fewer = self.hiding(relations)
        shrunk = np.diff(fewer.observed.indptr) < np.diff(self.observed.indptr)
        return replace(fewer, edited=self.edited | shrunk)

    def hiding(self, relations: np.ndarray) -> Self:
        """Ready to be scored for `relations[i]`: a fact is never evidence for itself."""
        scored = np.repeat(relations, np.diff(self.observed.indptr))
        return replace(self, observed=_keeping(self.observed, self.observed.indices != scored))

    @property
    def known(self) -> sparse.csr_array:
        """`observed` without the new patterns."""
        return self.observed[:, : len(self.facts.relations)] if self.has_new else self.observed

    @property
    def has_new(self) -> bool:
        return len(self.new_patterns) > 0

    @cached_property
    def patterns(self) -> sparse.csr_array:
        """`observed` without the KB relations."""
        is_text = np.r_[~self.facts.is_kb, np.ones(len(self.new_patterns), bool)]
        return _keeping(self.observed, is_text[self.observed.indices])

    @property
    def reverse_rows(self) -> np.ndarray:
        """(n,) the row of each reversed pair, or -1. (x, x) is not its own reverse."""
        rows = self.facts.find_pairs(turned(self.entities))
        return np.where(rows == self.rows, -1, rows)

    @property
    def predictors(self) -> sparse.csr_array:
        """(n, relations) the known patterns of each pair, or its relations if there is no text.

        KB facts are left out beside text: they give their siblings away in training, and the pairs
        that need predictions have none.
        """
        if self.facts.is_kb.all():
            return self.known
        return self.patterns[:, : len(self.facts.relations)] if self.has_new else self.patterns

    @property
    def relation_names(self) -> pd.Index:
        """The names of the columns of `observed`."""
        relations = self.facts.relations
        return relations.append(self.new_patterns) if self.has_new else relations

    def names(self) -> pd.DataFrame:
        """The columns `subject`, `object`, ..."""
        entities = self.facts.entities
        everyone = entities.append(self.new_entities) if len(self.new_entities) else entities
        return names_frame(everyone, self.entities)


def entity_ids(facts: Facts, frame: pd.DataFrame, new: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """The names of `frame` as ids (n, arity), and those that neither the facts nor `new` have.

    The ids go on past the facts' entities, through the `new` names and then those others.
    """
    slots = [
        frame[slot].astype("str").fillna("") if slot in frame else pd.Series([""] * len(frame))
        for slot in argument_columns(facts.arity)
    ]
    known = facts.entities.append(new) if len(new) else facts.entities
    ids, others = _ids_in(known, pd.Index(pd.concat(slots), dtype="str"))
    return np.ascontiguousarray(ids.reshape(len(slots), -1).T), others


def fits_arity(frame: pd.DataFrame, facts: Facts) -> np.ndarray:
    """Whether each row has no more names than the `facts` do."""
    fits = np.ones(len(frame), bool)
    for unused in arguments_in(frame)[facts.arity :]:
        fits &= (frame[unused].fillna("") == "").to_numpy()
    return fits


def within_arity(frame: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """The rows that `fits_arity` takes, without the columns for more names."""
    return frame[fits_arity(frame, facts)].drop(columns=arguments_in(frame)[max(facts.arity, 2) :])


def cell_positions(facts: Facts, frame: pd.DataFrame) -> np.ndarray:
    """Where `facts.cells` has each fact of `frame`, or -1 if it is not observed."""
    rows = Pairs.of_names(facts, frame).rows
    relations = facts.find_relations(frame["relation"])
    positions, known = np.full(len(frame), -1), np.flatnonzero((rows >= 0) & (relations >= 0))
    found = facts.matrix[rows[known]]
    at = np.flatnonzero(found.indices == np.repeat(relations[known], np.diff(found.indptr)))
    owners = np.searchsorted(found.indptr, at, "right") - 1
    positions[known[owners]] = facts.matrix.indptr[rows[known[owners]]] + at - found.indptr[owners]
    return positions


def rows_of(table: np.ndarray | sparse.csr_array, ids: np.ndarray) -> Any:
    """`table[ids]`, with zeros for an id that has no row: an empty slot or a new name."""
    present = (ids >= 0) & (ids < table.shape[0])
    if present.all():
        return table[ids]
    if isinstance(table, np.ndarray):
        rows = table[np.where(present, ids, 0)]
        rows[~present] = 0
        return rows
    return ones_at(np.flatnonzero(present), ids[present], (len(ids), table.shape[0])) @ table


def _keeping(matrix: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    starts = np.r_[0, np.cumsum(kept)].astype(matrix.indptr.dtype)[matrix.indptr]
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def _ids_in(known: pd.Index, names: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Ids of `names`, numbering those that are not `known` after it; and those new names."""
    codes, found = names.factorize()
    distinct = pd.Index(found)
    ids = known.get_indexer(distinct)
    new = (ids < 0) & (distinct != "")
    ids[new] = len(known) + np.arange(new.sum())
    ids[distinct == ""] = EMPTY
    return ids[codes].astype(np.int32), distinct[new]
