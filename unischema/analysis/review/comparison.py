"""Runs side by side: the paper's Table 1, whether differences are real, and what moved."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from unischema.analysis.review.grading import DEPTH, Graded
from unischema.analysis.review.verdicts import FALSE, TRUE
from unischema.errors import UnischemaError
from unischema.facts.table import fact_columns

MAP, WEIGHTED_MAP = "MAP", "weighted MAP"
_RESAMPLES = 2000
"""Fifty resamples then lie beyond each end of a 95% interval, which keeps the ends steady."""
_TIE = 1e-9
"""A smaller difference in AP is rounding, and no win."""


def table(graded: Mapping[str, Graded]) -> pd.DataFrame:
    """`relation true` and each run's AP. The last two rows are MAP and weighted MAP."""
    if clash := {"relation", "true"} & set(graded):
        raise UnischemaError(f"A run is named {clash.pop()!r}, like a column. Rename it.")
    relations, true, ap = _aligned(graded)
    columns = {
        name: [*ap[:, i], run.map(), run.map(weighted=True)]
        for i, (name, run) in enumerate(graded.items())
    }
    names, counts = [*relations, MAP, WEIGHTED_MAP], [*true, true.sum(), true.sum()]
    return pd.DataFrame({"relation": names, "true": counts, **columns})


def intervals(graded: Mapping[str, Graded]) -> pd.DataFrame:
    """95% bootstrap intervals of MAP and weighted MAP, from resampling the relations.

    Args:
        graded: Runs by name, as `grade` returns them.

    Returns:
        A frame of `run measure value low high`.
    """
    resampled = _resampled(graded)
    rows = [
        (name, measure, run.map(weighted=measure == WEIGHTED_MAP), *_interval(means[:, i]))
        for i, (name, run) in enumerate(graded.items())
        for measure, means in resampled.items()
    ]
    return pd.DataFrame(rows, columns=["run", "measure", "value", "low", "high"])


def differences(graded: Mapping[str, Graded]) -> pd.DataFrame:
    """Compare every two runs, with a sign test over the relations as in the paper.

    Args:
        graded: Runs by name, as `grade` returns them.

    Returns:
        A frame of `better worse difference low high wins losses ties p`. The difference is in
        weighted MAP, with its paired bootstrap interval. Wins count relations, and `p` is their
        two-sided sign test.
    """
    (_, _, ap), means = _aligned(graded), _resampled(graded)[WEIGHTED_MAP]
    names, values = list(graded), [run.map(weighted=True) for run in graded.values()]
    rows = []
    for a, b in combinations(np.argsort(-np.array(values), kind="stable"), 2):
        wins, losses = (int((ap[:, x] > ap[:, y] + _TIE).sum()) for x, y in ((a, b), (b, a)))
        p = min(1.0, 2 * bdtr(min(wins, losses), wins + losses, 0.5))
        gap = values[a] - values[b], *_interval(means[:, a] - means[:, b])
        rows.append((names[a], names[b], *gap, wins, losses, len(ap) - wins - losses, p))
    columns = ["better", "worse", "difference", "low", "high", "wins", "losses", "ties", "p"]
    return pd.DataFrame(rows, columns=columns)


def moved(before: Graded, after: Graded) -> pd.DataFrame:
    """The facts with a verdict, and their `before` and `after` ranks, greatest `gain` first.

    The gain is the log of the ratio of the ranks: positive where a true fact rose or a false one
    fell. A fact that is not ranked, or only far down, counts as just past the depth.
    """
    _aligned({"before": before, "after": after})
    names = [n for n in fact_columns(before.answers) if n in after.answers]
    on = ["query", *names, "verdict"]
    first, second = (
        run.answers.loc[run.answers["verdict"].isin([TRUE, FALSE]), [*on, "rank"]].rename(
            columns={"rank": name}
        )
        for name, run in (("before", before), ("after", after))
    )
    # A held-out record lists only the best other answers, so absence says nothing of rank.
    both = first.merge(second, on=on, how="inner" if before.held_out else "outer")
    both = both.fillna({"before": np.inf, "after": np.inf})
    ranks = both[["before", "after"]].clip(upper=None if before.held_out else DEPTH + 1)
    rise = np.log(ranks["before"] / ranks["after"])
    both["gain"] = np.where(both["verdict"] == TRUE, rise, -rise)
    both = both[both["gain"] != 0].drop(columns="query")
    return both.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def _aligned(graded: Mapping[str, Graded]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The relations, their numbers of true facts, and AP as (relations, runs)."""
    if not graded:
        raise UnischemaError("There is no run to evaluate. Give a model or a ranking.")
    (first_name, first), *others = graded.items()
    relations = first.per_relation["relation"].tolist()
    for name, run in others:
        if run.test != first.test or run.per_relation["relation"].tolist() != relations:
            raise UnischemaError(
                f"{first_name!r} and {name!r} were tested on different facts, so their figures do "
                "not compare. Compare them on judgments, or train both on the same facts with the "
                "same held-out share."
            )
    ap = np.column_stack([run.per_relation["ap"] for run in graded.values()])
    return relations, first.per_relation["true"].to_numpy(), ap


def _resampled(graded: Mapping[str, Graded]) -> dict[str, np.ndarray]:
    """(resamples, runs) means. All runs share the draws, so their differences are paired."""
    _, true, ap = _aligned(graded)
    n = len(true)
    if n < 2:  # resampling one relation would claim a certainty that is not there
        ap = ap * np.nan
    draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), _RESAMPLES)
    return {
        measure: weights @ ap / weights.sum(axis=1, keepdims=True)
        for measure, weights in ((MAP, draws), (WEIGHTED_MAP, draws * true))
    }


def _interval(values: np.ndarray) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()
