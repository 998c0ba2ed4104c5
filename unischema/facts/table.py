"""The fact table: a sparse 0/1 matrix of pairs by relations, with their names."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.archive import Stored
from unischema.display import as_html
from unischema.errors import UnischemaError
from unischema.facts.annotations import (
    ANY_RELATION,
    EVIDENCE_COLUMNS,
    empty_table,
    evidence_of,
    evidence_table,
    feature_table,
)
from unischema.facts.indexing import EMPTY, distinct_rows, encode, ones_at
from unischema.wording import count

KB, TEXT = "kb", "text"
_ROWS_SHOWN = 8
_LEAST_GRAPH = 300
"""The fewest KB facts without text of which a tenth is enough to validate on."""


def argument_columns(arity: int) -> list[str]:
    """`subject`, `object`, `arg3`, ...: the names of the first `arity` slots."""
    return ["subject", "object", *(f"arg{slot}" for slot in range(3, arity + 1))][:arity]


def arguments_in(frame: pd.DataFrame) -> list[str]:
    """The slots that `frame` has columns for."""
    return [name for name in argument_columns(frame.shape[1] + 2) if name in frame.columns]


def fact_columns(frame: pd.DataFrame) -> list[str]:
    """`subject`, `relation`, `object`, ...: the columns that name the facts of `frame`."""
    return ["subject", "relation", *arguments_in(frame)[1:]]


@dataclass(frozen=True, eq=False, repr=False)
class Facts:
    """Observed facts. A row of the matrix is called a pair, whatever its number of entities.

    Names and pairs are sorted, so the same facts in any order give the same table.
    `to_frame()` gives `subject relation object kind`, and `len` the number of facts.

    >>> facts = Facts.from_frame(
    ...     pd.DataFrame({"subject": ["Oslo"], "relation": ["capital of"], "object": ["Norway"]})
    ... )
    >>> facts
    <Facts: 1 fact of 1 pair, 2 entities, 1 KB relation and 0 text patterns>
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
        default_factory=lambda: empty_table(pair="int32", relation="int32", **EVIDENCE_COLUMNS)
    )
    """The sentences behind facts: `pair` and `relation` ids with `EVIDENCE_COLUMNS`, by pair."""
    context: pd.DataFrame = field(
        default_factory=lambda: empty_table(pair="int32", relation="int32", feature="str")
    )
    """What the user's extra columns say of each fact, as `column=value`."""
    attributes: pd.DataFrame = field(
        default_factory=lambda: empty_table(entity="int32", feature="str")
    )
    """What the user knows of each entity, such as `type=city`."""
    aliases: pd.DataFrame = field(default_factory=lambda: empty_table(entity="int32", alias="str"))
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
            facts = replace(facts, evidence=evidence_table(frame, rows, columns))
        if context:
            features = feature_table(frame[list(context)], pair=rows, relation=columns)
            facts = replace(facts, context=features)
        return facts

    def with_attributes(self, table: pd.DataFrame) -> Self:
        """With a table of entity attributes: a column `entity`, and one column per attribute."""
        ids = self.entities.get_indexer(pd.Index(table["entity"]))
        known = table.drop(columns="entity")[ids >= 0]
        return replace(self, attributes=feature_table(known, entity=ids[ids >= 0]))

    def with_cells(self, pairs: np.ndarray, relations: np.ndarray) -> Self:
        """The same names and pairs, with only these cells observed."""
        return replace(self, matrix=ones_at(pairs, relations, self.matrix.shape))

    def without(self, hidden: np.ndarray) -> Self:
        """Without the `cells` that the mask `hidden` marks. Entities and relations keep ids.

        Pairs left empty and the context of hidden facts go too, as they would leak those facts.
        """
        rows, relations = self.cells
        left = self.with_cells(rows[~hidden], relations[~hidden])
        kept = np.diff(left.matrix.indptr) > 0
        new_row = np.cumsum(kept, dtype=np.int32) - 1

        def remaining(table: pd.DataFrame) -> pd.DataFrame:
            pairs, owners = table["pair"].to_numpy(), table["relation"].to_numpy()
            stays = kept[pairs] & ~np.isin(pairs, rows[hidden])
            if (own := owners != ANY_RELATION).any():
                stays[own] = left.matrix[pairs[own], owners[own]] > 0
            return table.assign(pair=new_row[pairs])[stays]

        return replace(
            self,
            pairs=self.pairs[kept],
            matrix=left.matrix[kept],
            evidence=remaining(self.evidence),
            context=remaining(self.context),
        )

    def __repr__(self) -> str:
        return f"<Facts: {self._sizes()}>"

    def _repr_html_(self) -> str:
        spread = np.linspace(0, len(self) - 1, min(len(self), _ROWS_SHOWN)).astype(int)
        more = "These are some of them. to_frame() gives all." * (len(self) > _ROWS_SHOWN)
        return as_html(self._sizes(), self.to_frame(spread), more)

    def _sizes(self) -> str:
        n_kb, entities = int(self.is_kb.sum()), count(len(self.entities), "entity", "entities")
        return (
            f"{count(len(self), 'fact')} of {count(self.n_pairs, 'pair')}, {entities}, "
            f"{count(n_kb, 'KB relation')} and {count(len(self.relations) - n_kb, 'text pattern')}"
        )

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
    def has_text(self) -> np.ndarray:
        """bool (pairs,): whether each pair has a pattern."""
        return np.diff(self.matrix.indptr) > self.kb_counts

    @cached_property
    def graph_share(self) -> float:
        """The share of the facts that are binary KB facts of pairs without text."""
        return float(self.kb_counts[~self.has_text].sum()) / len(self) * (self.arity == 2)

    @property
    def is_graph(self) -> bool:
        """Whether most facts are binary KB facts of pairs without text."""
        return self.graph_share > 0.5

    @property
    def has_graph(self) -> bool:
        """Whether enough KB facts have no text that pairs without a row are worth predicting."""
        return self.is_graph or self.graph_share * len(self) >= _LEAST_GRAPH

    @cached_property
    def is_loop(self) -> np.ndarray:
        """bool (pairs,): whether subject and object are one entity."""
        return self.pairs[:, 0] == self.pairs[:, -1]

    @cached_property
    def turned_pairs(self) -> np.ndarray:
        """The entity ids of the pairs that the table has only the other way round."""
        entities = turned(self.pairs)
        return entities[(self.find_pairs(entities) < 0) & (entities[:, 0] != EMPTY)]

    @cached_property
    def linked(self) -> sparse.csr_array:
        """(entities, entities) 1 for every two that share a pair, either way round."""
        first, second = self.pairs[(self.pairs[:, :2] != EMPTY).all(axis=1), :2].T
        return ones_at(np.r_[first, second], np.r_[second, first], (len(self.entities),) * 2)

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

    def find_relations(self, names: Any) -> np.ndarray:
        """The id of each of these exact names, or -1 where there is none."""
        return self.relations.get_indexer(pd.Index(names, dtype="str"))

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
        return self.to_frame(rows["index"].to_numpy()).join(evidence_of(rows))

    def to_stored(self) -> Stored:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        facts = cls(**stored)
        if "relation" not in facts.context:  # format 1 kept context by pair
            facts.context.insert(1, "relation", np.int32(ANY_RELATION))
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


def turned(entities: np.ndarray) -> np.ndarray:
    """Rows of entity ids with their subject and object exchanged."""
    return np.hstack([entities[:, 1::-1], entities[:, 2:]])
