"""From scores to decisions, on a synthetic world where every prediction can be checked."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from unischema.facts.synthetic import World, synthetic_world
from unischema.lesson.trace import Lesson
from unischema.model import diagnostics, scoring
from unischema.model.pairs import Pairs
from unischema.training.train import fit_model

THRESHOLDS = np.arange(100) / 100
_FACTS, _BINS, _LEAST_IN_BIN = 8_000, 10, 20


@dataclass(frozen=True, eq=False)
class Estimates:
    """A number from 0 to 1 for every empty KB cell, and whether the cell is true."""

    values: np.ndarray
    true: np.ndarray

    def precision_recall(self) -> pd.DataFrame:
        """`threshold kept right precision recall` at `THRESHOLDS`. Keeping none scores 0."""
        kept, right = (
            len(some) - np.sort(some).searchsorted(THRESHOLDS)
            for some in (self.values, self.values[self.true])
        )
        return pd.DataFrame({"threshold": THRESHOLDS, "kept": kept, "right": right}).assign(
            precision=right / np.maximum(kept, 1), recall=right / self.true.sum()
        )

    def reliability(self) -> pd.DataFrame:
        """`claimed true cells`: the mean value and the share that is true, in each tenth."""
        cells = pd.DataFrame({"claimed": self.values, "true": self.true})
        bins = cells.groupby(np.minimum(self.values * _BINS, _BINS - 1).astype(int))
        return bins.mean().assign(cells=bins.size())[bins.size() >= _LEAST_IN_BIN]


def estimates(seed: int) -> dict[str, Estimates]:
    """One model's `raw` σ(θ), and its `calibrated` probability.

    Between them is the chance that the KB would have `recorded` such a cell, which is all that
    held-out facts measure.
    """
    world = _world()
    facts = world.facts
    settings = Lesson(seed, dim=24, epochs=100, step_size=0.2, penalty=0.05).settings(
        components="F", holdout=0.3, repeats=1
    )
    model = fit_model(facts, settings)
    kb = np.flatnonzero(facts.is_kb)
    scores = scoring.grid(
        model, scoring.features(model, Pairs.of_rows(facts, np.arange(facts.n_pairs))), kb
    )
    at, pairs = (facts.by_relation[kb].toarray() == 0).nonzero()
    scores, relations = scores[at, pairs], kb[at]
    true = world.pair_ties[pairs] & world.relation_ties[relations] != 0
    calibration = diagnostics.calibration_for(model)
    probabilities = calibration.probability(scores, relations)
    return {
        "raw": Estimates(expit(scores), true),
        "recorded": Estimates(
            probabilities / (probabilities + calibration.missing[relations]), true
        ),
        "calibrated": Estimates(probabilities, true),
    }


@cache
def _world() -> World:
    return synthetic_world(_FACTS)
