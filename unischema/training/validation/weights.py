"""The weight of each separately trained fit in the sum."""

import numpy as np
from scipy.optimize import minimize

from unischema.model.validation import LEAST_FACTS
from unischema.training.validation.sampling import sample_cells
from unischema.training.validation.split import Scores

_PRIOR_STRENGTH, _PRIOR_FACTS = 0.3, 10
"""How strongly weights are drawn to their defaults.

The prior never vanishes, because hidden facts are a biased sample of true ones: a KB holds
popular names, which flatters the components that recognise them.
"""
_HUBER_DELTA = 0.2
"""Past this distance in the log, the prior grows linearly, so unusual data can overrule it."""


def weighted_sum(scores: list[Scores], weights: np.ndarray) -> Scores:
    """Each query set's sum. They all have the query sets of the first."""
    (first, *others), factors = scores, weights.astype(np.float32)
    return {
        query_set: sum(
            (some[query_set] * factor for some, factor in zip(others, factors[1:], strict=True)),
            matrix * factors[0],
        )
        for query_set, matrix in first.items()
    }


def fit_weights(scores: list[Scores], defaults: np.ndarray) -> np.ndarray:
    """Positive weights under which each hidden fact is likeliest among its query's candidates."""
    if len(scores) == 1:
        return np.ones(1)
    cells = sample_cells(weighted_sum(scores, defaults))
    if cells.true.sum() < LEAST_FACTS:  # their common scale, which has no prior, would be noise
        return defaults
    x = np.column_stack([cells.of(some) for some in scores]) * defaults
    _, starts, query = np.unique(cells.query, return_index=True, return_inverse=True)
    # Each of a query's n facts counts 1/√n, between MAP and weighted MAP.
    counts = np.bincount(query, cells.true)
    mass = np.sqrt(counts) / np.sqrt(counts).sum()
    target = cells.true * (mass / np.maximum(counts, 1))[query]
    strength = _PRIOR_STRENGTH + _PRIOR_FACTS / cells.true.sum()

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        total = x @ np.exp(logs)
        total -= np.maximum.reduceat(total, starts)[query]
        shares = np.exp(total) * cells.weight
        sums = np.bincount(query, shares)
        away = logs - logs.mean()  # the common scale is free
        near = np.clip(away, -_HUBER_DELTA, _HUBER_DELTA)
        loss = mass @ np.log(sums) - target @ total + strength * near @ (2 * away - near)
        slopes = (shares * (mass / sums)[query] - target) @ x * np.exp(logs)
        return loss, slopes + 2 * strength * (near - near.mean())

    bounds = [(-4, 4)] * len(scores)
    found = minimize(objective, np.zeros(len(scores)), jac=True, bounds=bounds, tol=1e-5)
    return defaults * np.exp(found.x)
