"""The fact table: a sparse 0/1 matrix of pairs by relations, with their names."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.archive import Stored
from unischema.errors import UnischemaError
from unischema.facts.indexing import EMPTY, distinct_rows, encode

KB, TEXT = "kb", "text"

EVIDENCE_COLUMNS = {
    "sentence": "str",
    "document": "str",
    "subject_start": "int32",
    "subject_end": "int32",
    "object_start": "int32",
    "object_end": "int32",
}
"""Where a fact was read. The numbers are character offsets in the sentence, or -1."""


def argument_columns(arity: int) -> list[str]:
    """`subject`, `object`, `arg3`, ...: the names of the first `arity` slots."""
    return ["subject", "object", *(f"arg{slot}" for slot in range(3, arity + 1))][:arity]


def arguments_in(frame: pd.DataFrame) -> list[str]:
    """The slots that `frame` has columns for."""
    return [name for name in argument_columns(frame.shape[1] + 2) if name in frame.columns]


def _table(**columns: str) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in columns.items()})


@dataclass(frozen=True, eq=False)
class Facts:
    """Observed facts. A row of the matrix is called a pair, whatever its number of entities.

    Names and pairs are sorted, so the same facts in any order give the same table.

    >>> facts = Facts.from_frame(
    ...     pd.DataFrame({"subject": ["Oslo"], "relation": ["capital of"], "object": ["Norway"]})
    ... )
    >>> len(facts), facts.n_pairs, list(facts.entities)
    (1, 1, ['Norway', 'Oslo'])
    """

    entities: pd.Index
    relations: pd.Index
    is_kb: np.ndarray
    """bool (relations,): a KB relation, as opposed to a text pattern."""
    pairs: np.ndarray
    """int32 (pairs, arity): entity ids, or `EMPTY`."""
    matrix: sparse.csr_array
    """float32 (pairs, relations): 1 for each observed fact."""
    evidence: pd.DataFrame = field(
        default_factory=lambda: _table(pair="int32", relation="int32", **EVIDENCE_COLUMNS)
    )
    """The sentences behind facts: `pair` and `relation` ids with `EVIDENCE_COLUMNS`, by pair."""
    context: pd.DataFrame = field(default_factory=lambda: _table(pair="int32", feature="str"))
    """What the user's extra columns say of each pair, as `column=value`."""
    attributes: pd.DataFrame = field(default_factory=lambda: _table(entity="int32", feature="str"))
    """What the user knows of each entity, such as `type=city`."""
    aliases: pd.DataFrame = field(default_factory=lambda: _table(entity="int32", alias="str"))
    """Other names under which text mentions an entity."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, context: Sequence[str] = ()) -> Self:
        """Index clean rows. Users' tables go through `read_facts`, which cleans them first.

        `frame` has the text columns `subject` and `relation`, and may have `object`, `arg3`, ...
        (empty where unused), `kind` (`kb` if absent), `EVIDENCE_COLUMNS` and the columns named in
        `context`. Duplicates count once. A relation is a KB relation if any of its rows says so.
        """
        if frame.empty:
            raise UnischemaError("There are no facts. Give at least one subject and relation.")
        (columns,), relations = encode([frame["relation"]])
        is_kb = np.zeros(len(relations), bool)
        is_kb[columns[(frame["kind"] == KB).to_numpy()] if "kind" in frame else slice(None)] = True
        return cls.from_relation_ids(frame, columns, relations, is_kb, context)

    @classmethod
    def from_relation_ids(
        cls,
        frame: pd.DataFrame,
        columns: np.ndarray,
        relations: pd.Index,
        is_kb: np.ndarray,
        context: Sequence[str] = (),
    ) -> Self:
        """`from_frame`, with the rows' relations already numbered as `columns`."""
        slots, entities = encode([frame[name] for name in arguments_in(frame)])
        rows, pairs = distinct_rows(slots)
        matrix = ones_at(rows, columns, (len(pairs), len(relations)))
        facts = cls(entities, relations, is_kb, pairs, matrix)
        if "sentence" in frame:
            facts = replace(facts, evidence=_evidence(frame, rows, columns))
        if context:
            facts = replace(facts, context=_features(frame[list(context)], "pair", rows))
        return facts

    def with_attributes(self, table: pd.DataFrame) -> Self:
        """With a table of entity attributes: a column `entity`, and one column per attribute."""
        ids = self.entities.get_indexer(pd.Index(table["entity"]))
        known = table.drop(columns="entity")[ids >= 0]
        return replace(self, attributes=_features(known, "entity", ids[ids >= 0]))

    def with_cells(self, pairs: np.ndarray, relations: np.ndarray) -> Self:
        """The same names and pairs, with only these cells observed."""
        return replace(self, matrix=ones_at(pairs, relations, self.matrix.shape))

    def __len__(self) -> int:
        return int(self.matrix.nnz)

    @property
    def n_pairs(self) -> int:
        return len(self.pairs)

    @property
    def arity(self) -> int:
        return int(self.pairs.shape[1])

    @property
    def kinds(self) -> np.ndarray:
        """`kb` or `text` for each relation."""
        return np.where(self.is_kb, KB, TEXT)

    @cached_property
    def by_relation(self) -> sparse.csr_array:
        """The transposed matrix: each relation's pairs."""
        return self.matrix.T.tocsr()

    @property
    def support(self) -> np.ndarray:
        """The number of facts of each relation."""
        return np.diff(self.by_relation.indptr)

    @cached_property
    def kb_counts(self) -> np.ndarray:
        """The number of KB facts of each pair."""
        return self.matrix @ self.is_kb.astype(np.float32)

    @cached_property
    def is_graph(self) -> bool:
        """Binary facts with next to no text: the pairs worth predicting then have no row."""
        return self.arity == 2 and bool(self.support[~self.is_kb].sum() < 0.05 * len(self))

    def fits(self, relations: np.ndarray, entities: np.ndarray) -> np.ndarray | None:
        """(relations, pairs) whether each relation takes that many entities; None if all do."""
        takes = self.takes[relations]
        if takes[:, -1].all() and (entities != EMPTY).all():
            return None
        return takes[:, (entities != EMPTY).sum(axis=1)]

    @cached_property
    def takes(self) -> np.ndarray:
        """bool (relations, arity + 1): the numbers of entities that each relation has facts of."""
        sizes = (self.pairs != EMPTY).sum(axis=1)
        return self.by_relation @ np.eye(self.arity + 1, dtype=np.float32)[sizes] > 0

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The pair id and the relation id of every fact, ordered by pair."""
        rows = np.repeat(np.arange(self.n_pairs, dtype=np.int32), np.diff(self.matrix.indptr))
        return rows, self.matrix.indices

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two tables exactly when they hold the same facts."""
        digest = hashlib.sha256()
        for names in (self.entities, self.relations):
            digest.update("\0".join(names.tolist()).encode())
        for ids in (self.is_kb, self.pairs, self.matrix.indptr, self.matrix.indices):
            digest.update(np.ascontiguousarray(ids, "<i4").data)
        return digest.hexdigest()

    def find_pairs(self, entities: np.ndarray) -> np.ndarray:
        """The pair id of each row of entity ids (n, arity), or -1 where there is none."""
        found, known = np.zeros(len(entities), np.int64), np.ones(len(entities), bool)
        for slot, keys in enumerate(self._prefix_keys):
            ids = entities[:, slot]
            wanted = found * (len(self.entities) + 1) + ids + 1
            found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            known &= (keys[found] == wanted) & (ids >= EMPTY) & (ids < len(self.entities))
        return np.where(known, found, -1)

    @cached_property
    def _prefix_keys(self) -> list[np.ndarray]:
        """For each slot, sorted keys of the distinct prefixes of pairs that end with it."""
        levels, prefix = [], np.zeros(self.n_pairs, np.int64)
        for ids in self.pairs.T:
            keys = prefix * (len(self.entities) + 1) + ids + 1
            first = np.r_[True, keys[1:] != keys[:-1]]
            levels.append(keys[first])
            prefix = np.cumsum(first) - 1
        return levels

    def pair_names(self, pairs: np.ndarray) -> pd.DataFrame:
        """The columns `subject`, `object`, ... of these pair ids."""
        return names_frame(self.entities, self.pairs[pairs])

    def to_frame(self, which: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """`subject relation object [arg3 ...] kind`, for all facts or positions in `cells`."""
        rows, columns = (ids[which] for ids in self.cells)
        frame = self.pair_names(rows)
        frame.insert(1, "relation", self.relations.take(columns))
        return frame.assign(kind=pd.Index([TEXT, KB]).take(self.is_kb[columns].astype(np.int8)))

    def to_frame_with_sentences(self) -> pd.DataFrame:
        """`to_frame` with `EVIDENCE_COLUMNS`, and a fact's row repeated for each sentence."""
        cells = pd.DataFrame(dict(zip(("pair", "relation"), self.cells, strict=True)))
        rows = cells.reset_index().merge(self.evidence, how="left", on=["pair", "relation"])
        absent = {name: "" if dtype == "str" else -1 for name, dtype in EVIDENCE_COLUMNS.items()}
        evidence = rows[list(absent)].fillna(absent).astype(EVIDENCE_COLUMNS)
        return self.to_frame(rows["index"].to_numpy()).join(evidence)

    def to_stored(self) -> Stored:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        facts = cls(**stored)
        if (
            facts.matrix.shape != (facts.n_pairs, len(facts.relations))
            or facts.is_kb.shape != facts.relations.shape
            or not EMPTY <= facts.pairs.min() <= facts.pairs.max() < len(facts.entities)
        ):
            raise ValueError("the parts of the fact table do not fit together")
        return facts


def names_frame(entities: pd.Index, ids: np.ndarray) -> pd.DataFrame:
    """Rows of entity ids as names. An unused slot is empty, and `object` is always there."""
    columns = {
        name: pd.Series(entities.array.take(slot, allow_fill=True, fill_value=""), dtype="str")
        for name, slot in zip(argument_columns(ids.shape[1]), ids.T, strict=True)
    }
    frame = pd.DataFrame(columns)
    return frame if "object" in frame else frame.assign(object="")


def ones_at(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    """A float32 0/1 matrix with sorted int32 indices; a repeated cell counts once."""
    cells = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), cells), shape=shape)
    matrix.data[:] = 1
    return matrix


def _evidence(frame: pd.DataFrame, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame({"pair": rows, "relation": columns})
    for name, dtype in EVIDENCE_COLUMNS.items():
        absent = "" if dtype == "str" else -1
        table[name] = frame[name].fillna(absent).array if name in frame else absent
    table = table.astype(EVIDENCE_COLUMNS)[table["sentence"] != ""].drop_duplicates()
    return table.sort_values(["pair", "relation"], kind="stable", ignore_index=True)


def _features(table: pd.DataFrame, owner: str, ids: np.ndarray) -> pd.DataFrame:
    """The filled cells of `table` as distinct rows of an owner's id and `column=value`."""
    long = table.astype("str").set_axis(ids).melt(ignore_index=False).dropna()
    long = long[long["value"] != ""]
    features = (long["variable"].astype("str") + "=" + long["value"].astype("str")).array
    found = pd.DataFrame({owner: long.index.to_numpy(np.int32), "feature": features})
    return found.drop_duplicates().sort_values([owner, "feature"], ignore_index=True)
