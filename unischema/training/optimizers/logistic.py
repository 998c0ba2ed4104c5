"""Distant supervision: a logistic regression for each KB relation."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from unischema.facts.table import Facts
from unischema.model.components.distant import Distant
from unischema.model.pairs import Pairs
from unischema.model.part import Part
from unischema.model.registry import Component
from unischema.model.settings import Settings
from unischema.training.optimizers.learner import Fit, Learner

_NEGLIGIBLE = 0.01
"""Smaller weights move no ranking, and are dropped to keep the rows sparse."""
_MOST_NEGATIVES = 100_000
"""Pairs without the relation are sampled down to this many, which bounds the time."""


def fits(components: list[Component], settings: Settings, facts: Facts, seed: int) -> list[Fit]:
    (component,) = components
    fit = Fit(
        component.letter,
        seed,
        component.weights[Distant.__name__],
        cost=facts.is_kb.sum() / 2,
        memory=50 * len(facts),
        start=lambda training, _: LogisticRegressions(training, settings, seed),
        tunable=settings.values_of("shrinkage"),
    )
    return [fit]


class LogisticRegressions(Learner):
    epochs = 1

    def __init__(self, facts: Facts, settings: Settings, seed: int) -> None:
        self.facts, self.penalty, self.seed = facts, settings.shrinkage, seed
        n = len(facts.relations)
        self.rows = sparse.csr_array((n, n + 1), dtype=np.float32)

    def epoch(self, index: int) -> Iterator[float]:
        facts, kb = self.facts, np.flatnonzero(self.facts.is_kb)
        features = Distant(self.rows).features(Pairs.of_rows(facts, np.arange(facts.n_pairs)))
        has_text = np.diff(features.indptr) > 1
        drawn = np.random.default_rng(self.seed).random(facts.n_pairs) * facts.n_pairs
        rows, total = self.rows.tolil(), 0.0
        for done, relation in enumerate(kb, 1):
            true = facts.by_relation[[relation]].toarray()[0]
            used = has_text & ((true > 0) | (drawn < _MOST_NEGATIVES))
            weights, loss = _logistic_regression(features[used], true[used], self.penalty)
            weights[:-1][np.abs(weights[:-1]) < _NEGLIGIBLE] = 0
            rows[[relation]] = weights
            total += loss / max(used.sum(), 1)
            yield total / done
        self.rows = rows.tocsr()

    def parts(self) -> list[Part]:
        return [Distant(self.rows)]


def _logistic_regression(
    features: sparse.csr_array, true: np.ndarray, penalty: float
) -> tuple[np.ndarray, float]:
    """The last feature is constant, and all but free of the penalty."""
    penalties = np.r_[np.full(features.shape[1] - 1, penalty), 1e-2]

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ weights
        loss = np.logaddexp(0, scores).sum() - scores @ true + penalties @ weights**2 / 2
        return loss, (expit(scores) - true) @ features + penalties * weights

    start = np.r_[np.zeros(features.shape[1] - 1), np.log((true.sum() + 1) / (len(true) + 1))]
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return found.x, found.fun
