"""From scores, which rank within one relation only, to probabilities that compare across them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit


@dataclass(frozen=True, eq=False)
class Calibration:
    """P(true) = σ(slope[r] · θ + offset[r]). `training.calibrating` fits it.

    A pair is *covered* if the KB has a fact about it. The KB's silence on another relation then
    counts against that relation, as if its score were lower by `discount[r]`.
    """

    slope: np.ndarray
    offset: np.ndarray
    discount: np.ndarray

    def log_odds(
        self, scores: np.ndarray, relations: np.ndarray, covered: np.ndarray | bool = False
    ) -> np.ndarray:
        # In double precision, distinct scores keep distinct odds, and so their order.
        discounted = scores.astype(float) - self.discount[relations] * covered
        return self.slope[relations] * discounted + self.offset[relations]

    def probability(
        self, scores: np.ndarray, relations: np.ndarray, covered: np.ndarray | bool = False
    ) -> np.ndarray:
        return expit(self.log_odds(scores, relations, covered)).astype(np.float32)
