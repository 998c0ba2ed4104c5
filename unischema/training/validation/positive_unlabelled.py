"""How likely an unrecorded fact is to be true, when only recorded facts are known.

A cell is true with chance q = σ(slope · θ + offset[r]), and the KB records a true cell with chance
c, its completeness. So held-out labels follow c · q (Elkan and Noto 2008), and level off at c where
the scores are highest. A cell that the KB does not record is true with chance

    p = q (1 − c) / (1 − q c).

A line is then fitted to those chances, in the form that `Calibration` keeps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, logit

from unischema.facts.indexing import ones_at
from unischema.facts.table import Facts
from unischema.model.calibration import LEAST_DAMPING, damped
from unischema.model.validation import LEAST_FACTS
from unischema.training.validation.sampling import Cells

_OFFSET_SPREAD = 1.0
"""Of a relation's offset around a shared line in the log of its number of facts."""
_COMPLETENESS_SPREAD, _RELATION_SPREAD = 2.0, 0.5
"""Of the log-odds of c, and of a relation's own around it: a KB can neglect one relation."""
_FEW_FACTS, _MANY_FACTS = 150, 1_500
"""From the first number of hidden facts to the second, `_shrinkage` relies on them ever more."""
_MAX_COMPLETENESS = 0.9
"""Popular facts are both better recorded and higher scored, so the top overstates completeness."""
_FIXED = 1e6
"""The precision of a prior that holds a coefficient at its given value."""
_RISING = 0.01, np.inf
"""Bounds on the slope, which must keep the order of the scores."""


@dataclass(frozen=True, eq=False)
class Line:
    """The fields of a `Calibration` that one kind of held-out cell gives."""

    slope: float
    offset: np.ndarray
    damping: float
    missing: np.ndarray
    completeness: float


def fit_line(
    facts: Facts, cells: Cells, scores: np.ndarray, used: np.ndarray, known: np.ndarray
) -> Line:
    """From the `used` cells, for all relations: one with few hidden facts borrows from the rest.

    `known` is (relations,) a term of z that needs no fitting, and that the line leaves out.
    """
    true, scores, relation = cells.true[used], scores[used].astype(float), cells.relation[used]
    weight, share = (cells.weight * cells.query_weight)[used], cells.share[used][0]
    weight /= weight[true].mean()  # the priors should weigh against the facts really seen
    relations, position = np.unique(relation, return_inverse=True)
    size = np.log(facts.support + 1.0)
    size -= size[relation[true]].mean()
    centre, spread, n = scores[true].mean(), scores.std() or 1.0, len(relations)
    own = ones_at(np.arange(len(true)), position, (len(true), n))
    x = _columns((scores - centre) / spread, 1, size[relation], known[relation], own=own)
    labels = _Labels(x, np.r_[0.01, 0.01, 1, _FIXED, np.full(n, _OFFSET_SPREAD**-2)], true, weight)

    log_odds = np.zeros(len(size))
    if share == 1:
        line, q, c, (shared, *deviations) = _by_relation(labels, own, cells.has_one_pattern[used])
        log_odds[relations] = deviations
        c, log_odds = (
            np.minimum(c, _MAX_COMPLETENESS),
            np.minimum(log_odds, logit(_MAX_COMPLETENESS) - shared),
        )
    else:
        line, q, c = _from_the_top(labels)
        shared = logit(c[0]) - np.log(share)  # the hidden facts are that share of the recorded
    chances = _shrinkage(q[true], position[true], n)[position] * q * (1 - c) / (1 - q * c)
    line, damping = _fit_chances(x, labels.prior_precision, line, chances, weight * ~true)

    slope = line[0] / spread
    offset = line[1] + line[2] * size - slope * centre
    offset[relations] += line[4:]
    had = weight[true].sum() / share
    completeness = float(had / (had + (weight * chances)[~true].sum()))
    return Line(float(slope), offset, damping, np.exp(-shared - log_odds), completeness)


class _Labels(NamedTuple):
    x: sparse.csr_array
    """The columns of the line: score, constant, size, known, and one for each relation."""
    prior_precision: np.ndarray
    true: np.ndarray
    weight: np.ndarray

    @property
    def prior(self) -> np.ndarray:
        return np.r_[1, 0, 0, 1, np.zeros(self.x.shape[1] - 4)]


def _columns(*shared: np.ndarray | int, own: sparse.csr_array) -> sparse.csr_array:
    dense = np.column_stack(np.broadcast_arrays(*shared)).astype(float)
    return sparse.hstack([sparse.csr_array(dense), own], format="csr")


def _by_relation(
    labels: _Labels, own: sparse.csr_array, has_one_pattern: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The line of q, each cell's q and c, and the log-odds of c: shared, and each relation's own.

    A pattern can state a fact outright. So where a relation's labels level off early, the KB
    neglects that relation. Tables also often keep a pair with one pattern only if the KB knows it.
    """
    of_q, true, weight, n = labels.x, labels.true, labels.weight, labels.x.shape[1]
    of_c = _columns(has_one_pattern, 1, own=own)
    spreads = np.r_[[_COMPLETENESS_SPREAD] * 2, [_RELATION_SPREAD] * own.shape[1]]
    prior_precision, prior = (
        np.r_[labels.prior_precision, spreads**-2],
        np.r_[labels.prior, 0 * spreads],
    )

    def objective(p: np.ndarray) -> tuple[float, np.ndarray]:
        q, c = expit(of_q @ p[:n]), expit(of_c @ p[n:])
        recorded = np.clip(c * q, 1e-30, 1 - 1e-12)
        loss = -weight @ np.log(np.where(true, recorded, 1 - recorded))
        error = weight * (recorded - true) / (1 - recorded)
        gradient = np.r_[error * (1 - q) @ of_q, error * (1 - c) @ of_c]
        return loss + prior_precision @ (p - prior) ** 2 / 2, gradient + prior_precision * (
            p - prior
        )

    curvature = prior_precision + np.r_[true * weight @ of_q**2, true * weight @ of_c**2] / 4
    p = _minimum(objective, prior, curvature, {0: _RISING, n: (0, np.inf)})
    return p[:n], expit(of_q @ p[:n]), expit(of_c @ p[n:]), p[n + 1 :]


def _from_the_top(labels: _Labels) -> tuple[np.ndarray, ...]:
    """A line, and each cell's q and c, where a graph's facts were hidden at random.

    A graph only hints at facts, so most relations level off short of certainty, and in no one
    shape. The labels are followed as they rise, and the surest cells of all give c.
    """
    x, prior_precision, true, weight = labels
    line = _fit_chances(x, prior_precision * 10, labels.prior, true * 0.999, weight)[0]
    order, hidden = np.argsort(x @ line), np.zeros(len(true))
    hidden[order] = isotonic_regression(true[order], weights=weight[order]).x
    true, weight = true[order[::-1]], weight[order[::-1]]
    hits, misses = np.cumsum(true * weight) + 1, np.cumsum(~true * weight) + 1
    error = np.sqrt(1 / (np.cumsum(true) + 1) + 1 / (np.cumsum(~true) + 1))
    # The best of all depths is taken, so each gets a lower confidence bound.
    c = expit((np.log(hits / misses) - 2 * error)[min(LEAST_FACTS, len(true)) - 1 :].max())
    return line, np.minimum(hidden / c, 1), np.full(len(true), c)


def _shrinkage(q: np.ndarray, position: np.ndarray, n: int) -> np.ndarray:
    """(relations,) a factor on p, from the q of the hidden facts.

    Labels that level off bound c from below only: a fuller KB and a less sure model look the same.
    Many hidden facts tell the two apart, and so do hidden facts that nearly all reach the top.
    With neither, p is halved: it lies anywhere between 0 and that bound.
    """
    certainty = (np.bincount(position, q, n) + 3 * q.mean()) / (np.bincount(position, None, n) + 3)
    trust = np.sqrt(np.clip(len(q), _FEW_FACTS, _MANY_FACTS) / _FEW_FACTS)
    return np.maximum(1 - (1 - certainty) ** trust, 0.5)


def _fit_chances(
    x: sparse.csr_array,
    prior_precision: np.ndarray,
    start: np.ndarray,
    chances: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The line and the damping that come closest to these chances."""
    prior_precision = prior_precision / 10  # only to steady rare relations

    def objective(p: np.ndarray) -> tuple[float, np.ndarray]:
        z, away = x @ p[:-1], p[:-1] - start
        log_odds = damped(z, p[-1])
        error = weight * (expit(log_odds) - chances)
        loss = (
            weight @ (np.logaddexp(0, log_odds) - chances * log_odds)
            + prior_precision @ away**2 / 2
        )
        gradient = error * np.where(z > 0, p[-1], 1) @ x + prior_precision * away
        return loss, np.r_[gradient, error @ np.maximum(z, 0)]

    information = weight * chances * (1 - chances)
    curvature = np.r_[prior_precision + information @ x**2, information.sum()]
    bounds = {0: _RISING, len(start): (LEAST_DAMPING, 1)}
    p = _minimum(objective, np.r_[start, 0.5], curvature, bounds)
    return p[:-1], float(p[-1])


def _minimum(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    curvature: np.ndarray,
    bounds: dict[int, tuple[float, float]],
) -> np.ndarray:
    """L-BFGS-B with a diagonal preconditioner, which makes it several times faster."""
    scale = (curvature + 1) ** -0.5

    def scaled(steps: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = objective(steps * scale)
        return loss, gradient * scale

    limits = np.tile([-np.inf, np.inf], (len(start), 1))
    limits[list(bounds)] = list(bounds.values())
    return (
        minimize(scaled, start / scale, jac=True, bounds=limits / scale[:, None], tol=1e-7).x
        * scale
    )
