"""Ranking metrics. Tied scores count as if they were put in a random order."""

import numpy as np
from scipy.special import digamma


def average_precision(true: np.ndarray, false: np.ndarray) -> float:
    """The AP of the scores of true and of false answers, averaged over every order of the ties.

    A model that gives every answer the same score thus gets chance, neither 0 nor 1.

    >>> round(average_precision(np.array([3.0, 1.0]), np.array([2.0])), 3)
    0.833
    """
    true_above, true_tied = _above_and_tied(true, true)
    false_above, false_tied = _above_and_tied(true, false)
    above, tied = true_above + false_above, true_tied + false_tied
    # At place j of its tie, an answer has (j - 1) * density of the tie's other true ones ahead.
    density = (true_tied - 1) / np.maximum(tied - 1, 1)
    mean_reciprocal = _mean_reciprocal(above, tied)
    return float(np.mean(density + (true_above + 1 - density * (above + 1)) * mean_reciprocal))


def chance_precision(true: np.ndarray, false: np.ndarray) -> np.ndarray:
    """The AP of a random order of so many true and false answers.

    >>> chance_precision(np.array([1]), np.array([1])).round(3).tolist()
    [0.75]
    """
    density = (true - 1) / np.maximum(true + false - 1, 1)
    return density + (1 - density) * _mean_reciprocal(0 * true, true + false)


def above_chance(true: np.ndarray, false: np.ndarray) -> tuple[float, float]:
    """How far true answers outrank false ones, and its variance under a random order.

    Both add up over queries, to Mann and Whitney's test in van Elteren's form.
    """
    above, tied = _above_and_tied(true, false)
    answers = len(true) + len(false) + 1
    wins = np.sum(len(false) / 2 - above - tied / 2)
    return float(wins / answers), len(true) * len(false) / (12 * answers)


def filtered_ranks(true: np.ndarray, false: np.ndarray) -> np.ndarray:
    """The rank of each true answer among the false ones alone, in the middle of its tie."""
    above, tied = _above_and_tied(true, false)
    return 1 + above + tied / 2


def rank_summary(ranks: np.ndarray) -> dict[str, float]:
    """MRR and Hits@1, 3 and 10."""
    hits = {f"Hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)}
    return {"MRR": float(np.mean(1 / ranks))} | hits


def chance_summary(answers: np.ndarray) -> dict[str, float]:
    """`rank_summary` of a random order, where each true answer is one of so many `answers`."""
    hits = {f"Hits@{k}": float(np.mean(np.minimum(k / answers, 1))) for k in (1, 3, 10)}
    return {"MRR": float(np.mean(_mean_reciprocal(0 * answers, answers)))} | hits


def _above_and_tied(values: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ordered = np.sort(others)
    low, high = ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")
    return len(ordered) - high, high - low


def _mean_reciprocal(above: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """The mean of 1 / rank over the ranks above + 1, ..., above + tied."""
    return (digamma(above + tied + 1) - digamma(above + 1)) / tied
