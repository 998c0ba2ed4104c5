"""Precision against recall, and probabilities against how often they came true."""

import numpy as np
import pandas as pd

from unischema.analysis.review.grading import Graded
from unischema.analysis.review.verdicts import FALSE, TRUE

BINS = 10


def precision_recall(graded: Graded, levels: int = 11) -> pd.DataFrame:
    """`recall precision`: the best precision at or past each recall, averaged over the queries.

    With 11 levels this is the paper's averaged 11-point curve.
    """
    recall = np.linspace(0, 1, levels)
    hits = graded.hits.sort_values(["query", "rank"])
    starts = np.flatnonzero(np.diff(hits["query"])) + 1
    curves = []
    for precision in np.split(hits["precision"].to_numpy(), starts):
        best_ahead = np.maximum.accumulate(precision[::-1])[::-1]
        needed = np.ceil((recall * len(precision)).round(9)).astype(int)
        curves.append(best_ahead[np.maximum(needed - 1, 0)])
    return pd.DataFrame({"recall": recall, "precision": np.mean(curves, axis=0)})


def recall_bins(graded: Graded) -> pd.Series:
    """The tenth of recall, from 1 to 10, that the next hit at or below each answer reaches."""
    ordered = graded.answers.sort_values(["query", "rank"], kind="stable")
    hits = ordered.groupby("query")["hit"]
    next_hit = hits.cumsum() + ~ordered["hit"]
    bins = np.ceil((BINS * next_hit / hits.transform("sum")).round(9))
    return bins.where(bins <= BINS, -1).astype(int).reindex(graded.answers.index)


def probability_bins(graded: Graded) -> pd.Series:
    """The tenth of probability that each answer falls in, or -1 if it does not count.

    A held-out record keeps the hits that were ranked far down, but not the other answers there.
    Counting those hits would make low probabilities look too cautious.
    """
    answers = graded.answers
    counts = answers["probability"].notna()
    if graded.held_out:
        listed = answers["rank"].mask(answers["hit"]).groupby(answers["query"]).transform("max")
        counts &= ~(answers["rank"] > listed)
    bins = (answers["probability"] * BINS // 1).clip(upper=BINS - 1)
    return bins.where(counts, -1).astype(int)


def reliability(graded: Graded) -> pd.DataFrame:
    """`bin probability answers true false unjudged at_least at_most` for each tenth with answers.

    The true share is `at_least` if no unjudged or unsure answer is true, and `at_most` if all are.
    """
    answers, bins = graded.answers, probability_bins(graded)
    marked = answers.assign(
        bin=bins, true=answers["verdict"] == TRUE, false=answers["verdict"] == FALSE
    )
    table = (
        marked[bins >= 0]
        .groupby("bin", as_index=False)
        .agg(
            probability=("probability", "mean"),
            answers=("true", "size"),
            true=("true", "sum"),
            false=("false", "sum"),
        )
    )
    return table.assign(
        unjudged=table["answers"] - table["true"] - table["false"],
        at_least=table["true"] / table["answers"],
        at_most=1 - table["false"] / table["answers"],
    )
