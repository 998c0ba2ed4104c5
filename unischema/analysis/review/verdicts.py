"""What judgments say of facts. An unjudged fact is never taken for a false one."""

import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.table import Facts, fact_columns
from unischema.model.pairs import cell_positions

TRUE, FALSE, UNSURE, UNJUDGED = VERDICTS = ("true", "false", "unsure", "unjudged")


def fact_at(frame: pd.DataFrame, position: int) -> tuple[str, ...]:
    return tuple(frame[column].iloc[position] for column in fact_columns(frame))


def keys_of(frame: pd.DataFrame) -> pd.Index:
    """Each fact as one text, the same however many unused slots its frame has."""
    if frame.empty:
        return pd.Index([], dtype="str")
    keys, *others = (frame[column].astype("str").fillna("") for column in fact_columns(frame))
    for names in others:
        keys = keys + "\t" + names
    return pd.Index(keys.str.rstrip("\t"))


def hashes_of(keys: pd.Index) -> np.ndarray:
    """A hash of each key, which orders facts arbitrarily but alike on every machine."""
    return np.array([zlib.crc32(key.encode()) for key in keys.tolist()], np.int64)


def digest_of(judgments: pd.DataFrame) -> int:
    """A hash of the judgments that changes with any verdict, but not with a note or a tag."""
    verdicts = judgments[[*fact_columns(judgments), "label"]]
    return int(pd.util.hash_pandas_object(verdicts, index=False).sum())


def latest(judgments: pd.DataFrame) -> pd.DataFrame:
    """The last judgment of each fact, with `label` as a nullable boolean."""
    last = judgments[~keys_of(judgments).duplicated(keep="last")]
    return last.astype({"label": "boolean"}).reset_index(drop=True)


def verdict_codes(judgments: pd.DataFrame) -> np.ndarray:
    """The position in `VERDICTS` of each judgment's label."""
    false = ~judgments["label"].astype("boolean")
    return false.to_numpy(int, na_value=VERDICTS.index(UNSURE))


def verdicts_of(frame: pd.DataFrame, judgments: pd.DataFrame) -> np.ndarray:
    """One of `VERDICTS` for each fact of `frame`."""
    codes = verdict_codes(judgments)
    # Of a fact's judgments Arrow finds the first, so they are searched from the last.
    found = pc.index_in(pa.array(keys_of(frame)), pa.array(keys_of(judgments)[::-1]))
    position = np.asarray(found.fill_null(-1))
    return np.array(VERDICTS)[np.r_[codes[::-1], VERDICTS.index(UNJUDGED)][position]]


def is_observed(facts: Facts, frame: pd.DataFrame) -> np.ndarray:
    """Whether the table holds each fact of `frame`."""
    return cell_positions(facts, frame) >= 0
