"""A weighted sample of the held-out cells, to fit weights and probabilities on."""

from dataclasses import dataclass

import numpy as np

from unischema.facts.table import Facts
from unischema.training.holdout import HoldOut, Scores

_BEST, _REST = 40_000, 20_000
"""Of each panel's other cells, the best are all kept, since they decide; the rest are sampled."""


@dataclass(frozen=True, eq=False)
class Cells:
    places: list[np.ndarray]
    """Flat positions in each panel."""
    query: np.ndarray
    relation: np.ndarray
    true: np.ndarray
    weight: np.ndarray
    """How many of its query's candidates each cell stands for."""
    query_weight: np.ndarray
    fame: np.ndarray
    """(cells, measures) how well known the pair is, which bears on whether a KB records it."""

    def of(self, scores: Scores) -> np.ndarray:
        return np.concatenate([s.ravel()[at] for s, at in zip(scores, self.places, strict=True)])


def sample_cells(held: HoldOut, scores: Scores) -> Cells:
    """The cells in the order of their queries."""
    random, places, columns, first_query = np.random.default_rng(0), [], [], 0
    for panel, matrix in zip(held.panels, scores, strict=True):
        chance = min(1.0, _REST / matrix.size)
        drawn = random.random(matrix.shape, np.float32) < chance
        cut = np.quantile(matrix[drawn], 1 - min(1.0, _BEST / matrix.size))
        best = matrix > cut
        at = np.flatnonzero(panel.true | (panel.other & (best | drawn)))
        query, candidate = np.divmod(at, matrix.shape[1])
        true = panel.true.ravel()[at]
        weight = panel.candidate_weight[candidate] / np.where(best.ravel()[at], 1, chance)
        places.append(at)
        columns.append(
            (
                query + first_query,
                panel.relations[query],
                true,
                np.where(true, 1, weight),
                panel.query_weight[query],
                _fame(held.training, panel.entities(query, candidate)),
            )
        )
        first_query += len(matrix)
    return Cells(places, *map(np.concatenate, zip(*columns, strict=True)))


def _fame(facts: Facts, entities: np.ndarray) -> np.ndarray:
    """The pair's patterns, and how many pairs with KB facts and with text its entities are in."""
    if facts.is_graph:  # there, being well known is most of what makes a fact likely
        return np.zeros((len(entities), 0))
    kb = facts.kb_counts
    text = np.diff(facts.matrix.indptr) - kb
    patterns = text[facts.find_pairs(entities)]
    measures = [patterns == 1, np.log1p(patterns)]
    for counts in (kb, text):
        # Shifted by one, so that the empty slot counts at 0.
        degree = np.bincount(facts.pairs[counts > 0].ravel() + 1, minlength=len(facts.entities) + 1)
        degree[0] = 0
        measures += list(np.log1p(degree[entities + 1]).T)
    return np.column_stack(measures)
