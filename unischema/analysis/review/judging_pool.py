"""Which facts of several runs to judge, and which judgments to keep back as a test."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from unischema.analysis.predictions import rank
from unischema.analysis.review.grading import Ranker
from unischema.analysis.review.verdicts import hashes_of, is_observed, keys_of
from unischema.errors import UnischemaError
from unischema.facts.table import Facts, arguments_in, fact_columns
from unischema.model.model import Model


def pooled(runs: Iterable[Ranker], relations: Sequence[str], top: int) -> pd.DataFrame:
    """The paper's pool: each run's `top` facts of each relation, shuffled, with runs hidden."""
    if top < 1 or not relations or not (runs := list(runs)):
        raise UnischemaError("The pool is empty. Give a run, a relation and a top of 1 or more.")
    facts = pd.concat([_best(run, relations, top) for run in runs], ignore_index=True)
    facts = facts.reindex(columns=fact_columns(facts)).fillna("")
    return shuffled(facts.drop_duplicates())


def shuffled(facts: pd.DataFrame) -> pd.DataFrame:
    """In an arbitrary order that stays the same, so that judging can stop and go on."""
    return facts.iloc[np.argsort(hashes_of(keys_of(facts)), kind="stable")].reset_index(drop=True)


def for_learning(judgments: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """The judgments of two pairs in three, which leaves the others to test what was learnt.

    A pair's judgments stay together, since one of its relations gives the others away. An
    observed fact can test nothing, so its judgment is always learnt.
    """
    pairs = judgments[arguments_in(judgments)].assign(relation="")
    return judgments[(hashes_of(keys_of(pairs)) % 3 > 0) | is_observed(facts, judgments)]


def _best(run: Ranker, relations: Sequence[str], top: int) -> pd.DataFrame:
    if isinstance(run, Model):
        known = [name for name in relations if name in run.facts.relations]
        return rank(run, relations=known, top=top).to_frame() if known else pd.DataFrame()
    ordered = run[run["relation"].isin(relations)].sort_values("score", ascending=False)
    return ordered.drop_duplicates(fact_columns(run)).groupby("relation").head(top)
