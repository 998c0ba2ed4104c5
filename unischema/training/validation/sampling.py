"""A weighted sample of the held-out cells, to fit weights and probabilities on."""

from dataclasses import dataclass

import numpy as np

from unischema.training.validation.split import PairQueries, QuerySet, Scores

_BEST, _REST = 40_000, 20_000
"""A query set's highest other cells decide the fit, so all are kept. The rest are sampled."""


@dataclass(frozen=True, eq=False)
class Cells:
    places: dict[QuerySet, np.ndarray]
    """Flat positions in each query set."""
    query: np.ndarray
    relation: np.ndarray
    true: np.ndarray
    weight: np.ndarray
    """How many of its query's candidates each cell stands for."""
    query_weight: np.ndarray
    share: np.ndarray
    """That of its query set."""
    has_one_pattern: np.ndarray

    def of(self, scores: Scores) -> np.ndarray:
        return np.concatenate(
            [scores[query_set].ravel()[at] for query_set, at in self.places.items()]
        )


def sample_cells(scores: Scores) -> Cells:
    """The cells in the order of their queries."""
    random, places, columns, first_query = np.random.default_rng(0), {}, [], 0
    for query_set, matrix in scores.items():
        chance = min(1.0, _REST / matrix.size)
        drawn = random.random(matrix.shape, np.float32) < chance
        cut = np.quantile(matrix[drawn], 1 - min(1.0, _BEST / matrix.size))
        best = matrix > cut
        places[query_set] = at = np.flatnonzero(query_set.true | (query_set.other & (best | drawn)))
        query, candidate = np.divmod(at, matrix.shape[1])
        true = query_set.true.ravel()[at]
        weight = query_set.candidate_weight[candidate] / np.where(best.ravel()[at], 1, chance)
        has_one_pattern = np.zeros(len(at), bool)
        if isinstance(query_set, PairQueries):
            has_one_pattern = np.diff(query_set.pairs.patterns.indptr)[candidate] == 1
        columns.append(
            (
                query + first_query,
                query_set.relations[query],
                true,
                np.where(true, 1, weight),
                query_set.query_weight[query],
                np.full(len(at), query_set.share),
                has_one_pattern,
            )
        )
        first_query += len(matrix)
    return Cells(places, *map(np.concatenate, zip(*columns, strict=True)))
