"""Fitting probabilities when only true facts are known.

A cell is true with chance q = σ(slope · θ + offset[r]), and a true cell is recorded with chance c,
so held-out labels follow c · q (Elkan and Noto 2008). A KB records more of famous entities, so c
has a logistic model of its own, on how well known the pair is. The probability is q.

A relation's offset is a shared line in the log of its number of facts, plus a deviation of its own
that is drawn to zero. So a relation with few held-out facts borrows from the rest.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.training.cells import Cells

LEAST_FACTS = 30
_OFFSET_SPREAD = 0.7
_RECORDED, _RECORDED_SPREAD = 0.4, 0.5
"""The prior on c: its centre, and the spread of its coefficients."""
_MISSED, _ALONE = 0.25, 0.05
"""The facts that a KB is taken to miss for each one that it has, and how much a fact counts in
that when it is its pair's only one."""
_MOST_CELLS, _MOST_PAIRS = 1_000_000, 10_000


def fit_calibration(facts: Facts, cells: Cells, scores: np.ndarray) -> Calibration | None:
    """KB relations and patterns get a fit each, if they can. None if too few facts were hidden."""
    usable = cells.query_weight > 0
    if not _is_enough(cells, usable):
        return None
    slope, offset, discount = np.zeros((3, len(facts.relations)), np.float32)
    for kind in np.unique(facts.is_kb):
        own = usable & (facts.is_kb[cells.relation] == kind)
        fitted = _fit(facts, cells, scores, own if _is_enough(cells, own) else usable)
        which = facts.is_kb == kind
        slope[which], offset[which] = fitted[0], fitted[1][which]
    return Calibration(slope, offset, discount)


def _is_enough(cells: Cells, used: np.ndarray) -> bool:
    return min(cells.true[used].sum(), (~cells.true[used]).sum()) >= LEAST_FACTS


def _fit(
    facts: Facts, cells: Cells, scores: np.ndarray, used: np.ndarray
) -> tuple[float, np.ndarray]:
    """The slope, and the offset of every relation."""
    true, scores = cells.true[used], scores[used].astype(float)
    weight = (cells.weight * cells.query_weight)[used]
    weight /= weight[true].mean()  # the priors should weigh against the facts really seen
    relations, position = np.unique(cells.relation[used], return_inverse=True)
    size = np.log(facts.support + 1.0)
    size -= size[cells.relation[used][true]].mean()
    centre, spread, ones = scores[true].mean(), scores.std() or 1.0, np.ones(len(true))
    x = np.column_stack([(scores - centre) / spread, size[relations][position], ones])
    fame = np.column_stack([ones, x[:, 1], cells.fame[used] - cells.fame[used].mean(axis=0)])

    # The parameters: the line of q, the line of c, and each relation's deviation.
    of_q, of_c, own = slice(3), slice(3, 3 + fame.shape[1]), slice(3 + fame.shape[1], None)
    prior, firmness = np.zeros((2, own.start + len(relations)))
    prior[0], prior[of_c.start] = 1.0, logit(_RECORDED)
    firmness[of_q] = 0.01, 1, 0.01
    firmness[of_c], firmness[own] = _RECORDED_SPREAD**-2, _OFFSET_SPREAD**-2
    # Steps of like effect on the loss make the search several times shorter.
    facts_behind = np.r_[np.full(own.start, true.sum() / 4), np.bincount(position, true * weight)]
    scale = (facts_behind + 4) ** -0.5

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        p = prior + steps * scale
        q, c = expit(x @ p[of_q] + p[own][position]), expit(fame @ p[of_c])
        recorded = np.clip(c * q, 1e-30, 1 - 1e-12)
        loss = -weight @ np.log(np.where(true, recorded, 1 - recorded))
        error = weight * (recorded - true) / (1 - recorded)
        by_q = error * (1 - q)
        gradient = np.r_[by_q @ x, (error * (1 - c)) @ fame, np.bincount(position, by_q)]
        return loss + firmness @ (p - prior) ** 2 / 2, (gradient + firmness * (p - prior)) * scale

    # A slope above zero keeps the order of the scores.
    bounds = [((0.01 - 1) / scale[0], None)] + [(None, None)] * (len(prior) - 1)
    p = prior + scale * minimize(objective, 0 * prior, jac=True, bounds=bounds, tol=1e-5).x
    slope = p[0] / spread
    offset = p[2] + p[1] * size - slope * centre
    offset[relations] += p[own]
    return slope, offset


def with_discounts(model: Model) -> Model:
    """The model, doubting the facts that the KB lacks of pairs that it covers.

    A KB that covers a pair has most of its facts. So a relation is discounted until the facts
    expected to be missing are `_MISSED` times those that it has beside another KB fact.
    """
    facts, calibration = model.facts, model.calibration
    rows, kb = np.flatnonzero(facts.kb_counts), np.flatnonzero(facts.is_kb)
    if calibration is None or facts.is_graph or not len(rows):
        return model
    beside = facts.by_relation[kb] @ (facts.kb_counts > 1)
    sample = rows[:: -(-len(rows) * len(kb) // _MOST_CELLS)]
    sample = sample[:: -(-len(sample) // _MOST_PAIRS)]
    expected = _MISSED * (beside + 1 + _ALONE * facts.support[kb]) * len(sample) / len(rows)
    pairs = Pairs.of_rows(facts, sample)
    log_odds = calibration.log_odds(model.grid(model.features(pairs), kb), kb[:, None])
    log_odds[pairs.known[:, kb].T.nonzero()] = -np.inf
    loss = np.zeros(len(kb))
    for step in 16 / 2 ** np.arange(9):  # a bisection for all relations at once
        too_many = expit(log_odds - (loss + step)[:, None]).sum(axis=1) > expected
        loss += step * too_many
    discount = np.zeros_like(calibration.slope)
    discount[kb] = loss / calibration.slope[kb]
    return replace(model, calibration=replace(calibration, discount=discount))
