"""What a reader needs beside a prediction: its pair's observed facts, and their sentences."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from unischema.analysis.catalogue import relation_labels
from unischema.facts.labels import label
from unischema.facts.table import EVIDENCE_COLUMNS, Facts, argument_columns, arguments_in
from unischema.model.model import Model
from unischema.model.pairs import Pairs

MOST_OBSERVED, MOST_SENTENCES = 12, 3
"""How many of each a prediction's row lists."""


def with_evidence(
    model: Model, frame: pd.DataFrame, candidates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Facts with a column `observed`, and `sentences` and `documents` where there are any.

    `candidates` are those that were ranked: the `pattern` and any `sentence` that they give a pair
    come first.
    """
    facts = model.facts
    pairs = Pairs.of_names(facts, frame)
    added = {"observed": observed_text(facts, pairs.observed)}
    found = _sentences_of_rows(facts, pairs.rows)
    if candidates is not None and "pattern" in candidates:
        slots = arguments_in(candidates)
        given = frame[slots].assign(owner=np.arange(len(frame))).merge(candidates, on=slots)
        given = given[given["pattern"].fillna("") != ""]
        given = given.assign(observed=given["pattern"].map(label).astype("str"))
        own = _joined_by_owner(given, "observed", len(frame), MOST_OBSERVED, "; ")
        between = np.where((own != "") & (added["observed"] != ""), "; ", "")
        added["observed"] = own + pd.Index(between, dtype="str") + added["observed"]
        if "sentence" in given:
            found = pd.concat([given, found])
    if len(found) or len(facts.evidence):
        found = found.drop_duplicates(["owner", "sentence"])
        found = found[found.groupby("owner").cumcount() < MOST_SENTENCES]
        for column in ("sentence", "document"):
            added[f"{column}s"] = _joined_by_owner(found, column, len(frame), MOST_SENTENCES, " | ")
    return frame.assign(**added)


def observed_text(facts: Facts, observed: sparse.csr_array) -> pd.Index:
    """The labels of each row's relations as one text: KB relations, then the commonest patterns."""
    owners, relations = observed.nonzero()
    order = np.lexsort((-facts.support[relations], ~facts.is_kb[relations], owners))
    counts = np.diff(observed.indptr)
    order = order[np.arange(len(order)) - observed.indptr[owners] < MOST_OBSERVED]
    shown = relation_labels(facts).take(relations[order])
    text = _joined(shown, np.minimum(counts, MOST_OBSERVED), "; ")
    more = pd.Index(counts - MOST_OBSERVED)
    return text + ("; and " + more.astype("str") + " more").where(more > 0, "")


def sentences_of(facts: Facts, fact: Sequence[str]) -> pd.DataFrame:
    """`relation` and the evidence columns of the sentences about a fact's pair."""
    rows = np.zeros(0, int)
    if len(facts.evidence):
        names = [fact[0], *fact[2:]]
        frame = pd.DataFrame([names], columns=argument_columns(len(names)), dtype="str")
        rows = Pairs.of_names(facts, frame).rows
    found = _sentences_of_rows(facts, rows)
    named = found.assign(relation=facts.relations.take(found["relation"].to_numpy()))
    return named[["relation", *EVIDENCE_COLUMNS]].reset_index(drop=True)


def _sentences_of_rows(facts: Facts, rows: np.ndarray) -> pd.DataFrame:
    """The evidence of these pairs, each with its position in `rows` as `owner`."""
    owners = facts.evidence["pair"].to_numpy()
    starts, ends = (
        np.searchsorted(owners, rows.astype(owners.dtype), s) for s in ("left", "right")
    )
    counts = ends - starts
    positions = np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)
    return facts.evidence.iloc[positions].assign(owner=np.repeat(np.arange(len(rows)), counts))


def _joined_by_owner(
    table: pd.DataFrame, column: str, count: int, most: int, separator: str
) -> pd.Index:
    table = table[table[column] != ""].drop_duplicates(["owner", column])
    table = table.groupby("owner").head(most).sort_values("owner", kind="stable")
    return _joined(table[column], np.bincount(table["owner"], minlength=count), separator)


def _joined(texts: pd.Index | pd.Series, counts: np.ndarray, separator: str) -> pd.Index:
    """Each run of `counts[i]` texts as one."""
    values = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    runs = pa.LargeListArray.from_arrays(np.r_[0, np.cumsum(counts)], values)
    joined = pc.binary_join(runs, pa.scalar(separator, pa.large_string()))
    return pd.Index(pd.array(joined, dtype="str"))
