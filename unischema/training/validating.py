"""From held-out scores to weights, a calibration and a record of how the model did."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unischema.facts.table import Facts, names_frame
from unischema.metrics import filtered_ranks, rank_summary
from unischema.model.calibration import Calibration
from unischema.model.validation import Validation
from unischema.training.blending import fit_weights, weighted_sum
from unischema.training.calibrating import fit_calibration
from unischema.training.cells import sample_cells
from unischema.training.holdout import EntityPanel, HoldOut, Panel, Scores
from unischema.training.running import Outcome

_KEPT = 20_000
"""About how many of a panel's best other answers the record keeps."""


class Blend(NamedTuple):
    weights: dict[str, float]
    """For each name, the weight of one of its fits."""
    scores: Scores


def blend(held: HoldOut, outcomes: list[Outcome]) -> Blend:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.fit.name, []).append(outcome)
    sizes = np.array([len(group) for group in groups.values()])
    means = [
        weighted_sum([o.held_out for o in group], np.full(len(group), 1 / len(group)))
        for group in groups.values()
    ]
    defaults = np.array([group[0].fit.weight for group in groups.values()]) * sizes
    weights = fit_weights(held, means, defaults)
    return Blend(
        dict(zip(groups, (weights / sizes).tolist(), strict=True)), weighted_sum(means, weights)
    )


def validate(facts: Facts, held: HoldOut, blended: Blend) -> tuple[Validation, Calibration | None]:
    cells = sample_cells(held, blended.scores)
    calibration = fit_calibration(facts, cells, cells.of(blended.scores))
    rankings, ranks, first_query = [], [], 0
    for panel, scores in zip(held.panels, blended.scores, strict=True):
        rankings.append(_ranking(facts, panel, scores, calibration, first_query))
        first_query += len(scores)
        if isinstance(panel, EntityPanel):
            ranks += [
                filtered_ranks(row[true], row[other])
                for row, true, other in zip(scores, panel.true, panel.other, strict=True)
                if true.any()
            ]
    validation = Validation(
        split=held.split,
        protocol=held.protocol,
        per_relation=held.per_relation(blended.scores),
        ranking=pd.concat(rankings, ignore_index=True),
        weights=blended.weights,
        ranks=rank_summary(np.concatenate(ranks)) if ranks else {},
    )
    return validation, calibration


def _ranking(
    facts: Facts,
    panel: Panel,
    scores: np.ndarray,
    calibration: Calibration | None,
    first_query: int,
) -> pd.DataFrame:
    asked = np.flatnonzero(panel.true.any(axis=1))
    depth, found = max(10, _KEPT // len(asked)), []
    for query in asked:
        row, true = scores[query], panel.true[query]
        ordered = np.sort(row[true | panel.other[query]])
        cut = ordered[-min(len(ordered), depth + 2 * true.sum())]
        kept = np.flatnonzero(true | (panel.other[query] & (row > cut)))
        kept = kept[np.argsort(-row[kept], kind="stable")]
        below, through = (ordered.searchsorted(row[kept], side) for side in ("left", "right"))
        found.append((np.full(len(kept), query), kept, len(ordered) - (below + through - 1) / 2))
    queries, candidates, ranks = map(np.concatenate, zip(*found, strict=True))
    relations, score = panel.relations[queries], scores[queries, candidates]
    frame = names_frame(facts.entities, panel.entities(queries, candidates))
    frame.insert(1, "relation", facts.relations[relations])
    frame.insert(0, "query", queries + first_query)
    probability = calibration.probability(score, relations) if calibration else np.nan
    return frame.assign(
        score=score, probability=probability, rank=ranks, true=panel.true[queries, candidates]
    )
