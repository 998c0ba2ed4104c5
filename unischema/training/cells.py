"""A weighted sample of the held-out cells, to fit weights and probabilities on."""

from dataclasses import dataclass

import numpy as np

from unischema.training.holdout import PairPanel, Panel, Scores

_BEST, _REST = 40_000, 20_000
"""Of each panel's other cells, the best are all kept, since they decide; the rest are sampled."""


@dataclass(frozen=True, eq=False)
class Cells:
    places: dict[Panel, np.ndarray]
    """Flat positions in each panel."""
    query: np.ndarray
    relation: np.ndarray
    true: np.ndarray
    weight: np.ndarray
    """How many of its query's candidates each cell stands for."""
    query_weight: np.ndarray
    share: np.ndarray
    """That of its panel."""
    has_one_pattern: np.ndarray

    def of(self, scores: Scores) -> np.ndarray:
        return np.concatenate([scores[panel].ravel()[at] for panel, at in self.places.items()])


def sample_cells(scores: Scores) -> Cells:
    """The cells in the order of their queries."""
    random, places, columns, first_query = np.random.default_rng(0), {}, [], 0
    for panel, matrix in scores.items():
        chance = min(1.0, _REST / matrix.size)
        drawn = random.random(matrix.shape, np.float32) < chance
        cut = np.quantile(matrix[drawn], 1 - min(1.0, _BEST / matrix.size))
        best = matrix > cut
        places[panel] = at = np.flatnonzero(panel.true | (panel.other & (best | drawn)))
        query, candidate = np.divmod(at, matrix.shape[1])
        true = panel.true.ravel()[at]
        weight = panel.candidate_weight[candidate] / np.where(best.ravel()[at], 1, chance)
        has_one_pattern = np.zeros(len(at), bool)
        if isinstance(panel, PairPanel):
            has_one_pattern = np.diff(panel.pairs.patterns.indptr)[candidate] == 1
        columns.append(
            (
                query + first_query,
                panel.relations[query],
                true,
                np.where(true, 1, weight),
                panel.query_weight[query],
                np.full(len(at), panel.share),
                has_one_pattern,
            )
        )
        first_query += len(matrix)
    return Cells(places, *map(np.concatenate, zip(*columns, strict=True)))
