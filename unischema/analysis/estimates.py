"""How many of the predictions above a threshold are right, and how sure that figure is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from unischema.model import diagnostics
from unischema.model.model import Model
from unischema.training.feedback.recalibration import random_sample, variance_of_sum


class AtThreshold(NamedTuple):
    """What a threshold keeps. The estimates follow from the probabilities."""

    kept: int
    precision: float
    """Of those that are not yet accepted."""
    recall: float
    low: float
    high: float
    """The precision's range. With a random sample, it is a 95% interval."""
    accepted: int
    """How many of the kept are judged true."""
    sampled: int
    """The verdicts on a random sample of these relations' predictions."""

    @property
    def span(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"

    def sentence(self, stress: str = "") -> str:
        """The precision with its range. `stress` goes on both sides of the main figure."""
        point = percent(self.precision)
        if self.sampled:
            return f"estimated precision {stress}{point}{stress} (95% interval {self.span})"
        return f"estimated precision {stress}{self.span}{stress}, most likely {point}"


def at_threshold(
    model: Model,
    scores: np.ndarray,
    relations: np.ndarray,
    groups: np.ndarray,
    is_true: np.ndarray,
    threshold: float,
) -> AtThreshold:
    calibration = diagnostics.calibration_for(model)
    probabilities = np.nan_to_num(calibration.probability(scores, relations), nan=-1)
    kept, expected = probabilities >= threshold, np.where(is_true, 1, probabilities.clip(0))
    recall = expected[kept].sum(dtype=float) / (expected.sum(dtype=float) or 1)
    sample, is_open = random_sample(calibration, model.facts, model.judged), kept & ~is_true
    counts = int((kept & is_true).sum()), int(sample["id"].isin(np.unique(relations)).sum())
    if not is_open.any():
        return AtThreshold(int(kept.sum()), np.nan, recall, np.nan, np.nan, *counts)
    precision, ids = float(probabilities[is_open].mean(dtype=float)), relations[is_open]
    cells = {"z": calibration.linear(scores[is_open], ids), "id": ids, "group": groups[is_open]}
    spread = variance_of_sum(calibration, model.facts, sample, pd.DataFrame(cells)) ** 0.5
    # On the scale of log-odds, the range stays between 0 and 1.
    centre = np.clip(precision, 1e-6, 1 - 1e-6)
    reach = ndtri(0.975) * spread / (len(ids) * centre * (1 - centre))
    low, high = expit(logit(centre) + np.array([-reach, reach])).tolist()
    return AtThreshold(int(kept.sum()), precision, recall, low, high, *counts)


def basis(model: Model) -> str:
    """What the probabilities rest on, in plain words."""
    calibration = diagnostics.calibration_for(model)
    share, verdicts = percent(calibration.completeness), calibration.verdicts
    source = "your setting" if calibration.is_set else f"{calibration.hidden:,} held-out facts"
    if verdicts:
        source += f" and {verdicts:,} verdict{'s' * (verdicts > 1)}"
    doubt = "" if verdicts or calibration.is_set else " It may well be fuller or emptier."
    return f"The KB is taken to record {share} of the true facts, going by {source}.{doubt}"


def percent(probability: float) -> str:
    """Never rounded to a certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"
