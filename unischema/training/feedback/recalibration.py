"""Correcting a calibration by judgments, and how sure it then is.

The correction is a logistic regression on the calibration's own z, with priors that keep it as it
was: a shift of all predictions, a change of slope, and a shift of each group and of each relation.
None of these reorders a relation's predictions within a group.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from unischema.facts.drawing import BEST_FIRST, INFORMATIVE, PICKED, RANDOM, UNRECORDED
from unischema.facts.indexing import ones_at
from unischema.facts.table import Facts
from unischema.model.calibration import LEAST_DAMPING, Calibration, damped
from unischema.model.coverage import COVERED, TEXTLESS

_PIVOT = -1.0
"""The z that a change of slope leaves as it is: about the middle of what people judge."""
_SHARED_SPREADS = {"shift": 0.5, "slope": 0.2, "covered": 1.0, "textless": 1.0}
_RELATION_SPREAD, _DAMPING_SPREAD = 0.5, 0.35
"""Standard deviations of the priors: how far each held-out estimate tends to be off."""
_HUBER_SHIFT = 1.5
"""The prior on the shift never counts for more verdicts than this: completeness can be far off."""
_DRAW_SPREADS = {(BEST_FIRST, INFORMATIVE): 0.4, (PICKED,): 1.5}
"""Verdicts that are no random sample get a shift of their own, which no prediction shares."""
_HUBER_PICKED = 1.0
"""However many verdicts were picked, they count for no more than this in the other shifts."""
_SURE, _ROUNDS = 0.8, 5
"""The top of a list has errors with a cause of their own, such as one misleading pattern. So a
false verdict that was not drawn at random counts less, the further it stays above this chance."""
_LOWEST = logit(0.005)
"""No list goes lower, so a verdict there says little of any list."""


def recalibrated(calibration: Calibration, facts: Facts, judged: pd.DataFrame) -> Calibration:
    """`judged` is as in `Model`, and `calibration` has seen no judgments."""
    from scipy.optimize import minimize  # slow to import, and most commands do without

    judged = _placed(calibration, facts, judged)
    drawn = judged["drawn"].mask(_looks_picked(judged), PICKED)[judged["z"] > _LOWEST]
    if (judged := judged[judged["z"] > _LOWEST]).empty:
        return calibration
    z, true = judged["z"].to_numpy(), judged["label"].to_numpy(bool)
    relations, x, spreads = _design(facts, z, judged["id"].to_numpy(), judged["group"].to_numpy())
    draws = np.column_stack([drawn.isin(names) for names in _DRAW_SPREADS]).astype(float)
    x = sparse.hstack([x, sparse.csr_array(draws)], format="csr")
    spreads = np.r_[spreads, list(_DRAW_SPREADS.values()), _DAMPING_SPREAD]
    deltas = np.full(len(spreads), np.inf)
    deltas[[0, -2]] = spreads[[0, -2]] * (_HUBER_SHIFT, _HUBER_PICKED)

    def objective(steps: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
        *line, change = steps * spreads
        moved, damping = z + x @ np.array(line), calibration.damping + change
        log_odds = damped(moved, damping)
        error = weight * (expit(log_odds) - true)
        slopes = np.r_[error * np.where(moved > 0, damping, 1) @ x, error @ np.maximum(moved, 0)]
        pull = steps.clip(-deltas, deltas)  # Huber's prior
        loss = weight @ (np.logaddexp(0, log_odds) - log_odds * true) + pull @ (steps - pull / 2)
        return loss, slopes * spreads + pull

    bounds = np.tile([-np.inf, np.inf], (len(spreads), 1))
    bounds[1, 0], bounds[-1] = -0.75, np.array([LEAST_DAMPING, 1]) - calibration.damping
    found, is_outlier = 0 * spreads, ~true & (drawn != RANDOM).to_numpy()
    for _ in range(_ROUNDS if is_outlier.any() else 1):
        doubt = expit(-damped(z + x @ found[:-1], calibration.damping + found[-1]))
        weight = np.where(is_outlier, np.minimum(1, doubt / (1 - _SURE)), 1)
        options = {"args": (weight,), "jac": True, "bounds": bounds / spreads[:, None]}
        found = minimize(objective, found / spreads, **options).x * spreads
    shift, steeper, covered, textless = found[: len(_SHARED_SPREADS)]
    shifts = np.full(len(facts.relations), shift)
    shifts[relations] += found[len(_SHARED_SPREADS) :][: len(relations)]
    slope, bias = calibration.slope * (1 + steeper), calibration.group_bias.copy()
    bias[calibration.covers, COVERED] += covered / slope
    bias[calibration.covers, TEXTLESS:] += textless / slope
    overall = np.average(shifts, weights=facts.support * calibration.covers + 1e-9)
    return replace(
        calibration,
        slope=float(slope),
        offset=calibration.offset + shifts + steeper * (calibration.offset - _PIVOT),
        damping=float(calibration.damping + found[-1]),
        group_bias=bias,
        missing=calibration.missing * np.exp(shifts),
        completeness=float(expit(logit(calibration.completeness) - overall)),
        verdicts=len(judged),
    )


def random_sample(calibration: Calibration, facts: Facts, judged: pd.DataFrame) -> pd.DataFrame:
    """The judgments that were drawn at random, each with its relation's `id` and its `z`."""
    judged = _placed(calibration, facts, judged)
    return judged[judged["drawn"] == RANDOM]


def variance_of_sum(
    calibration: Calibration, facts: Facts, sample: pd.DataFrame, cells: pd.DataFrame
) -> float:
    """Of the number of true facts among `cells`, which have a `z`, an `id` and a `group`.

    Only a random `sample` narrows it.
    """
    both = pd.concat([sample[cells.columns], cells])
    log_odds = damped(both["z"].to_numpy(float), calibration.damping)
    _, x, spreads = _design(facts, log_odds, both["id"].to_numpy(int), both["group"].to_numpy(int))
    information, n = expit(log_odds) * expit(-log_odds), len(sample)
    precision = x[:n].T @ (x[:n] * information[:n, None]) + sparse.diags_array(spreads**-2)
    gradient = information[n:] @ x[n:]
    solved = sparse.linalg.spsolve(precision.tocsc(), gradient)
    return float(gradient @ solved + information[n:].sum())


def _placed(calibration: Calibration, facts: Facts, judged: pd.DataFrame) -> pd.DataFrame:
    """Those judgments that had a probability, each with its relation's `id` and its `z`."""
    if judged.empty:
        return pd.DataFrame(columns=["label", "drawn", "group", "id", "z"])
    ids = facts.find_relations(judged["relation"])
    scores = judged["score"].to_numpy() + calibration.bias[ids, judged["group"]]
    return judged.assign(id=ids, z=calibration.linear(scores, ids)).dropna(subset="z")


def _looks_picked(judged: pd.DataFrame) -> pd.Series:
    """A file of known facts is no sample. It has nothing false, or many that no list shows."""
    is_unrecorded = judged["drawn"] == UNRECORDED
    labels = judged["label"][is_unrecorded]
    unlisted = labels[judged["z"][is_unrecorded] <= _LOWEST]
    is_list = labels.all() or unlisted.sum() > 5 + 20 * expit(_LOWEST) * len(unlisted)
    return is_unrecorded & bool(is_list)


def _design(
    facts: Facts, z: np.ndarray, ids: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """The relations that occur, a column for each parameter, and the spreads of their priors."""
    relations, position = np.unique(ids, return_inverse=True)
    apart = (groups >= TEXTLESS) & facts.has_text.any()
    shared = np.column_stack([np.ones(len(z)), z - _PIVOT, groups == COVERED, apart])
    own = ones_at(np.arange(len(z)), position, (len(z), len(relations)))
    spreads = np.r_[list(_SHARED_SPREADS.values()), np.full(len(relations), _RELATION_SPREAD)]
    return relations, sparse.hstack([sparse.csr_array(shared), own], format="csr"), spreads
