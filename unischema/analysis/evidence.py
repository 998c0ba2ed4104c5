"""What a reader needs beside a prediction: its pair's observed facts, and their sentences."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.analysis.candidates import given_patterns
from unischema.analysis.catalogue import relation_labels
from unischema.facts.annotations import EVIDENCE_COLUMNS
from unischema.facts.labels import labels
from unischema.facts.table import Facts, argument_columns
from unischema.model.hubs import prominence
from unischema.model.model import Model
from unischema.model.pairs import Pairs

MOST_OBSERVED, MOST_SENTENCES = 12, 3
"""How many of each a prediction's row lists."""


def with_evidence(
    model: Model, frame: pd.DataFrame, candidates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Put beside each fact what is observed for its pair.

    Args:
        model: A trained model.
        frame: Facts, such as those from `predict`.
        candidates: The candidates that were ranked, if they gave patterns or sentences.

    Returns:
        The frame with a column `observed`, and `sentences` and `documents` where there are any.
    """
    facts = model.facts
    pairs = Pairs.of_names(facts, frame)
    found = _sentences_of_rows(facts, pairs.rows)
    if candidates is not None and "pattern" in candidates:
        given = given_patterns(facts, frame, candidates)
        pairs = pairs.adding(given["owner"].to_numpy(), pd.Index(given["pattern"]))
        if "sentence" in given:
            found = pd.concat([given, found])
    added = {"observed": observed_text(pairs)}
    if len(found) or len(facts.evidence):
        found = found.drop_duplicates(["owner", "sentence"]).groupby("owner").head(MOST_SENTENCES)
        found = found.sort_values("owner", kind="stable")
        for column in ("sentence", "document"):
            some = found[found[column] != ""].drop_duplicates(["owner", column])
            counts = np.bincount(some["owner"], minlength=len(frame))
            added[f"{column}s"] = _joined(some[column], counts, " | ")
    return frame.assign(**added)


def observed_text(pairs: Pairs) -> pd.Index:
    """Each pair's relations as one text: KB relations, then the commonest patterns."""
    facts, starts = pairs.facts, pairs.observed.indptr
    names = relation_labels(facts).append(labels(pairs.new_patterns))
    weights = np.r_[prominence(facts), np.zeros(len(pairs.new_patterns))]
    owners, relations = pairs.observed.nonzero()
    order = np.lexsort((-weights[relations], owners))
    order = order[np.arange(len(order)) - starts[owners] < MOST_OBSERVED]
    text = _joined(names.take(relations[order]), np.minimum(np.diff(starts), MOST_OBSERVED), "; ")
    more = pd.Index(np.diff(starts) - MOST_OBSERVED)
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


def _joined(texts: pd.Index | pd.Series, counts: np.ndarray, separator: str) -> pd.Index:
    """Each run of `counts[i]` texts as one."""
    values = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    runs = pa.LargeListArray.from_arrays(np.r_[0, np.cumsum(counts)], values)
    joined = pc.binary_join(runs, pa.scalar(separator, pa.large_string()))
    return pd.Index(pd.array(joined, dtype="str"))
