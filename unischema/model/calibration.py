"""From scores, which rank within one relation only, to probabilities that compare across them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit


@dataclass(frozen=True, eq=False)
class Calibration:
    """P(true) = σ(slope[r] · θ + offset[r]). `training.calibrating` fits it."""

    slope: np.ndarray
    offset: np.ndarray

    def log_odds(self, scores: np.ndarray, relations: np.ndarray) -> np.ndarray:
        # In double precision, distinct scores keep distinct odds, and so their order.
        return self.slope[relations].astype(float) * scores + self.offset[relations]

    def probability(self, scores: np.ndarray, relations: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores, relations)).astype(np.float32)
