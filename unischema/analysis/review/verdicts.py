"""What judgments say of facts. An unjudged fact is never taken for a false one."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import betaincinv

from unischema.analysis.catalogue import relation_labels
from unischema.facts.table import Facts, arguments_in
from unischema.model.pairs import Pairs

TRUE, FALSE, UNSURE, UNJUDGED = VERDICTS = ("true", "false", "unsure", "unjudged")


def fact_columns(frame: pd.DataFrame) -> list[str]:
    """`subject`, `relation`, `object`, ...: the columns that name the facts of `frame`."""
    return ["subject", "relation", *arguments_in(frame)[1:]]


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
    """An order of facts that is arbitrary, but the same in every run and on every machine."""
    return np.array([zlib.crc32(key.encode()) for key in keys.tolist()], np.int64)


def latest(judgments: pd.DataFrame) -> pd.DataFrame:
    """The last judgment of each fact, with `label` as a nullable boolean."""
    last = judgments[~keys_of(judgments).duplicated(keep="last")]
    return last.astype({"label": "boolean"}).reset_index(drop=True)


def with_exact_relations(frame: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """People who type judgments name relations by the labels that they see."""
    names = frame["relation"]
    if names.isin(facts.relations).all():
        return frame
    exact = pd.Series(facts.relations, relation_labels(facts))
    return frame.assign(relation=names.map(exact).fillna(names).astype("str"))


def verdicts_of(frame: pd.DataFrame, judgments: pd.DataFrame) -> np.ndarray:
    """One of `VERDICTS` for each fact of `frame`."""
    false = ~judgments["label"].astype("boolean")
    codes = false.to_numpy(int, na_value=VERDICTS.index(UNSURE))
    # Of a fact's judgments Arrow finds the first, so they are searched from the last.
    found = pc.index_in(pa.array(keys_of(frame)), pa.array(keys_of(judgments)[::-1]))
    position = np.asarray(found.fill_null(-1))
    return np.array(VERDICTS)[np.r_[codes[::-1], VERDICTS.index(UNJUDGED)][position]]


def is_observed(facts: Facts, frame: pd.DataFrame) -> np.ndarray:
    """Whether the table holds each fact of `frame`."""
    rows = Pairs.of_names(facts, frame).rows
    relations = facts.relations.get_indexer(pd.Index(frame["relation"]))
    observed = (rows >= 0) & (relations >= 0)
    if observed.any():
        observed[observed] = facts.matrix[rows[observed], relations[observed]] > 0
    return observed


class JudgedPrecision(NamedTuple):
    """The verdicts on some predictions."""

    true: int
    false: int
    unsure: int
    unjudged: int

    @property
    def decided(self) -> int:
        return self.true + self.false

    @property
    def precision(self) -> float:
        """The true share of those judged true or false."""
        return self.true / self.decided if self.decided else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """The exact (Clopper-Pearson) 95% interval, which supposes a random sample."""
        low = betaincinv(self.true, self.false + 1, 0.025) if self.true else 0.0
        high = betaincinv(self.true + 1, self.false, 0.975) if self.false else 1.0
        return float(low), float(high)

    def sentence(self) -> str:
        if not self.decided:
            return "None of these predictions is judged true or false yet."
        low, high = self.interval
        return (
            f"Judged precision {self.precision:.0%} (95% interval {low:.0%} to {high:.0%}): "
            f"{self.true:,} true, {self.false:,} false, {self.unsure:,} unsure, "
            f"{self.unjudged:,} unjudged."
        )


def judged_precision(predictions: pd.DataFrame, judgments: pd.DataFrame) -> JudgedPrecision:
    verdicts = verdicts_of(predictions, judgments)
    return JudgedPrecision(*(int((verdicts == verdict).sum()) for verdict in VERDICTS))
