"""From scores, which rank within one relation only, to probabilities that compare across them.

A probability is the chance that a fact is true, given that the KB does not record it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from unischema.model.coverage import NEW

NO_PATTERNS = (
    "Patterns get scores but no probabilities. Text records few of the patterns that are true of "
    "a pair, so held-out facts cannot tell how often they hold."
)
LEAST_DAMPING = 0.15
"""Keeps the probability rising with the score at the top of a list."""
_MOST_COMPLETE = 0.9999
"""A KB that misses nothing would make every probability 0, and so lose their order."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """z = slope · score + offset[r] is the log-odds up to even odds, and is damped above them.

    `validation.probabilities` fits it to held-out facts, and `feedback.recalibration` to judgments.
    """

    slope: float
    offset: np.ndarray
    """(relations,) NaN for a relation that gets no probabilities."""
    damping: float
    """Multiplies z above 0, because the top of a list is rarely as sure as its scores are high."""
    group_bias: np.ndarray
    """(relations, groups) the biases of `coverage`, but for that of new pairs."""
    missing: np.ndarray
    """(relations,) the true facts that the KB lacks for each one that it has."""
    completeness: float
    """The share of all true facts that the KB is taken to record."""
    hidden: int
    """The number of held-out facts that it rests on."""
    is_set: bool = False
    """Whether the user gave the completeness."""
    verdicts: int = 0
    """The number of judgments that have corrected it."""

    @cached_property
    def bias(self) -> np.ndarray:
        """(relations, groups) in units of the score.

        The KB's silence multiplies a fact's odds by 1 − completeness. A new pair gets that back.
        """
        bias = self.group_bias.copy()
        bias[:, NEW] = np.nan_to_num(np.log1p(1 / self.missing) / self.slope)
        return bias

    @property
    def covers(self) -> np.ndarray:
        """bool (relations,): those that get probabilities."""
        return ~np.isnan(self.offset)

    def linear(self, scores: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """z. In double precision, distinct scores keep distinct odds, and so their order."""
        return self.slope * scores.astype(float) + self.offset[relations]

    def log_odds(self, scores: np.ndarray, relations: np.ndarray) -> np.ndarray:
        return damped(self.linear(scores, relations), self.damping)

    def probability(self, scores: np.ndarray, relations: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores, relations)).astype(np.float32)

    def scores_at(self, probability: float) -> np.ndarray:
        """(relations,) the score that has this probability."""
        return (damped(logit(probability), 1 / self.damping) - self.offset) / self.slope

    def with_completeness(self, completeness: float) -> Self:
        """The odds of an unrecorded fact grow with (1 − completeness) / completeness."""
        shift = logit(self.completeness) - logit(min(completeness, _MOST_COMPLETE))
        return replace(
            self,
            offset=self.offset + shift,
            missing=self.missing * np.exp(shift),
            completeness=min(completeness, _MOST_COMPLETE),
            is_set=True,
        )


def damped(z: np.ndarray, damping: float) -> np.ndarray:
    return np.where(z > 0, damping * z, z)
