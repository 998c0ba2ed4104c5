"""Fitting probabilities when only true facts are known.

A cell is true with chance q = σ(slope · θ + offset[r]), and a true cell is recorded with chance c,
so held-out labels follow c · q (Elkan and Noto 2008). A cell that nobody recorded is then true with
odds (1 − c) · q / (1 − q).

A relation's offset is a shared line in the log of its number of facts, plus a deviation of its own
that is drawn to zero. So a relation with few held-out facts borrows from the rest.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.training.cells import Cells

LEAST_FACTS = 30
_OFFSET_SPREAD = 0.7
_RECORDED, _RECORDED_SPREAD = 0.4, 0.5
"""The prior on c: its centre, and its spread in log-odds."""


def fit_calibration(facts: Facts, cells: Cells, scores: np.ndarray) -> Calibration | None:
    """KB relations and patterns get a fit each, if they can. None if too few facts were hidden."""
    usable = cells.query_weight > 0
    if not _is_enough(cells, usable):
        return None
    slope, offset = np.empty((2, len(facts.relations)), np.float32)
    for kind in np.unique(facts.is_kb):
        own = usable & (facts.is_kb[cells.relation] == kind)
        fitted = _fit(facts, cells, scores, own if _is_enough(cells, own) else usable)
        which = facts.is_kb == kind
        slope[which], offset[which] = fitted[0], fitted[1][which]
    return Calibration(slope, offset)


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
    centre, spread = scores[true].mean(), scores.std() or 1.0
    x = np.column_stack([(scores - centre) / spread, size[relations][position], np.ones(len(true))])
    # Steps of like effect on the loss make the search several times shorter.
    scale = 1 / np.sqrt(np.bincount(position, true * weight) + 4)
    scale = np.r_[np.full(4, 1 / np.sqrt(true.sum())), scale]
    prior = np.r_[1.0, 0, 0, logit(_RECORDED), np.zeros(len(relations))]
    firmness = np.r_[
        0.01, 1, 0.01, _RECORDED_SPREAD**-2, np.full(len(relations), _OFFSET_SPREAD**-2)
    ]

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        p = prior + steps * scale
        z, c = x @ p[:3] + p[4:][position], expit(p[3])
        q = expit(z)
        recorded = c * q
        loss = -weight[true] @ (np.log(c) + log_expit(z[true])) - (weight * ~true) @ np.log1p(
            -recorded
        )
        error = weight * (recorded - true) / (1 - recorded)
        by_z = error * (1 - q)
        gradient = np.r_[by_z @ x, error.sum() * (1 - c), np.bincount(position, by_z)]
        return loss + firmness @ (p - prior) ** 2 / 2, (gradient + firmness * (p - prior)) * scale

    # A slope above zero keeps the order of the scores.
    bounds = [((0.01 - 1) / scale[0], None)] + [(None, None)] * (len(prior) - 1)
    p = prior + scale * minimize(objective, 0 * prior, jac=True, bounds=bounds, tol=1e-6).x
    slope = p[0] / spread
    offset = p[2] + p[1] * size - slope * centre + log_expit(-p[3])
    offset[relations] += p[4:]
    import os

    if os.environ.get("DBG"):
        print(
            "cal",
            p[:3],
            expit(p[3]),
            "e1",
            (expit(p[3]) * expit(x @ p[:3] + p[4:][position]))[true].mean(),
        )
    return slope, offset
