"""From held-out scores to weights, a calibration and a record of how the model did."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unischema.facts.table import Facts, names_frame
from unischema.metrics import chance_summary, filtered_ranks, rank_summary
from unischema.model.calibration import Calibration
from unischema.model.coverage import TEXTLESS
from unischema.model.model import Model
from unischema.model.validation import LEAST_FACTS, Validation
from unischema.training import calibrating
from unischema.training.blending import fit_weights, weighted_sum
from unischema.training.holdout import EntityPanel, HoldOut, PairPanel, Panel, Scores
from unischema.training.positive_unlabelled import Line
from unischema.training.running import Outcome

_KEPT = 20_000
"""About how many of a panel's best other answers the record keeps."""


class Blend(NamedTuple):
    weights: dict[str, float]
    """For each name, the weight of one of its fits."""
    scores: Scores


class Validated(NamedTuple):
    weights: dict[str, float]
    graph_weights: dict[str, float]
    """Those for the KB facts of pairs without text. Empty if such pairs are not predicted."""
    calibration: Calibration | None = None
    why_uncalibrated: str = ""
    validation: Validation | None = None
    graph_line: Line | None = None


def blend(outcomes: list[Outcome], kind: type[Panel]) -> Blend:
    """The sum of the fits that scored this kind of panel."""
    groups: dict[str, list[Scores]] = {}
    defaults = {outcome.fit.name: outcome.fit.weight for outcome in outcomes}
    for outcome in outcomes:
        if scores := {p: some for p, some in outcome.held_out.items() if isinstance(p, kind)}:
            groups.setdefault(outcome.fit.name, []).append(scores)
    if not groups:
        return Blend({}, {})
    sizes = np.array([len(group) for group in groups.values()])
    means = [weighted_sum(group, np.full(len(group), 1 / len(group))) for group in groups.values()]
    weights = fit_weights(means, np.array([defaults[name] for name in groups]) * sizes)
    return Blend(
        dict(zip(groups, (weights / sizes).tolist(), strict=True)), weighted_sum(means, weights)
    )


def unvalidated(outcomes: list[Outcome], cause: str) -> Validated:
    """The default weights."""
    weights = {outcome.fit.name: outcome.fit.weight for outcome in outcomes}
    if len(weights) == 1:
        weights = dict.fromkeys(weights, 1 / len(outcomes))
    in_graph = {o.fit.name: weights[o.fit.name] for o in outcomes if o.fit.in_graph}
    return Validated(weights, in_graph, None, calibrating.no_probabilities(cause))


def validate(facts: Facts, held: HoldOut, outcomes: list[Outcome]) -> Validated:
    """Pairs with text and pairs without are weighed and calibrated apart, then put on one scale."""
    pairs, graph = blend(outcomes, PairPanel), blend(outcomes, EntityPanel)
    of_pairs = calibrating.fit_side(facts, pairs.scores, np.zeros(len(facts.relations)))
    of_graph = calibrating.fit_side(facts, graph.scores, calibrating.without_text(facts))
    if of_pairs.line and of_pairs.hidden >= LEAST_FACTS:  # text shows better what a KB lacks
        of_graph = of_graph.within(of_pairs.line.completeness)
    sides = [of_pairs, of_graph]
    why = calibrating.why_none(facts, sides)
    calibration = None if why else calibrating.calibration_of(facts, sides)
    weights, graph_weights = unvalidated(outcomes, "")[:2]
    weights |= pairs.weights
    if not of_pairs.line:  # the text adds to what the graph says, on the graph's scale
        weights |= graph.weights
    graph_weights = {name: weights[name] for name in graph_weights}
    scores = pairs.scores | graph.scores
    if calibration and of_graph.line:
        ratio = of_graph.line.slope / calibration.slope
        graph_weights = {name: weight * ratio for name, weight in graph.weights.items()}
        for panel, matrix in graph.scores.items():
            scores[panel] = matrix * ratio + calibration.bias[panel.relations, TEXTLESS, None]
    elif calibration and not facts.is_graph:  # the graph showed nothing to predict from
        graph_weights = {}
    validation = _record(facts, held, scores, calibration, weights)
    return Validated(weights, graph_weights, calibration, why, validation, of_graph.line)


def validation_of(
    twin: Model, held: HoldOut, facts: Facts, weights: dict[str, float]
) -> Validation:
    """The record of a twin that has learnt from judgments."""
    panels = [panel for panel in held.panels if isinstance(panel, PairPanel) or twin.uses_graph]
    scores = {panel: panel.scores_of_model(twin) for panel in panels}
    return _record(facts, held, scores, twin.calibration, weights)


def _record(
    facts: Facts,
    held: HoldOut,
    scores: Scores,
    calibration: Calibration | None,
    weights: dict[str, float],
) -> Validation:
    rankings, ranks, answers, first_query = [], [], [], 0
    for panel, matrix in scores.items():
        ranking = _ranking(facts, panel, matrix, calibration)
        kinds = held.kinds(panel)[ranking["query"]]
        rankings.append(ranking.assign(query=ranking["query"] + first_query, kind=kinds))
        first_query += len(matrix)
        for q in np.flatnonzero(panel.true.any(axis=1)) if isinstance(panel, EntityPanel) else ():
            ranks.append(filtered_ranks(matrix[q, panel.true[q]], matrix[q, panel.other[q]]))
            answers.append(np.full(len(ranks[-1]), panel.other[q].sum() + 1))
    return Validation(
        split=held.split,
        protocol=held.protocol,
        per_relation=held.per_relation(scores),
        ranking=pd.concat(rankings, ignore_index=True),
        weights=weights,
        ranks=rank_summary(np.concatenate(ranks)) if ranks else {},
        chance_ranks=chance_summary(np.concatenate(answers)) if ranks else {},
    )


def _ranking(
    facts: Facts, panel: Panel, scores: np.ndarray, calibration: Calibration | None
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
    frame.insert(0, "query", queries)
    probability = calibration.probability(score, relations) if calibration else np.nan
    return frame.assign(
        score=score, probability=probability, rank=ranks, true=panel.true[queries, candidates]
    )
