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
from unischema.training.runner import Outcome
from unischema.training.validation import probabilities
from unischema.training.validation.positive_unlabelled import Line
from unischema.training.validation.split import (
    EntityQueries,
    HoldOut,
    PairQueries,
    QuerySet,
    Scores,
)
from unischema.training.validation.weights import fit_weights, weighted_sum

_KEPT = 20_000
"""About how many of a query set's best other answers the record keeps."""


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


def blend(outcomes: list[Outcome], kind: type[QuerySet]) -> Blend:
    """The sum of the fits that scored this kind of query set."""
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
    return Validated(weights, in_graph, None, probabilities.no_probabilities(cause))


def validate(facts: Facts, held: HoldOut, outcomes: list[Outcome]) -> Validated:
    """Pairs with text and pairs without are weighed and calibrated apart, then put on one scale."""
    pairs, graph = blend(outcomes, PairQueries), blend(outcomes, EntityQueries)
    of_pairs = probabilities.fit_estimate(facts, pairs.scores, np.zeros(len(facts.relations)))
    of_graph = probabilities.fit_estimate(facts, graph.scores, probabilities.without_text(facts))
    if of_pairs.line and of_pairs.hidden >= LEAST_FACTS:  # text shows better what a KB lacks
        of_graph = of_graph.within(of_pairs.line.completeness)
    estimates = [of_pairs, of_graph]
    why = probabilities.why_none(facts, estimates)
    calibration = None if why else probabilities.calibration_of(facts, estimates)
    weights, graph_weights = unvalidated(outcomes, "")[:2]
    weights |= pairs.weights
    if not of_pairs.line:  # the text adds to what the graph says, on the graph's scale
        weights |= graph.weights
    graph_weights = {name: weights[name] for name in graph_weights}
    scores = pairs.scores | graph.scores
    if calibration and of_graph.line:
        ratio = of_graph.line.slope / calibration.slope
        graph_weights = {name: weight * ratio for name, weight in graph.weights.items()}
        for query_set, matrix in graph.scores.items():
            scores[query_set] = (
                matrix * ratio + calibration.bias[query_set.relations, TEXTLESS, None]
            )
    elif calibration and not facts.is_graph:  # the graph showed nothing to predict from
        graph_weights = {}
    validation = _record(facts, held, scores, calibration, weights)
    return Validated(weights, graph_weights, calibration, why, validation, of_graph.line)


def validation_of(
    model: Model, held: HoldOut, facts: Facts, weights: dict[str, float]
) -> Validation:
    """The record of a validation model that has learnt from judgments."""
    query_sets = [
        query_set
        for query_set in held.query_sets
        if isinstance(query_set, PairQueries) or model.uses_graph
    ]
    scores = {query_set: query_set.scores_of_model(model) for query_set in query_sets}
    return _record(facts, held, scores, model.calibration, weights)


def _record(
    facts: Facts,
    held: HoldOut,
    scores: Scores,
    calibration: Calibration | None,
    weights: dict[str, float],
) -> Validation:
    rankings, ranks, answers, first_query = [], [], [], 0
    for query_set, matrix in scores.items():
        ranking = _ranking(facts, query_set, matrix, calibration)
        kinds = held.kinds(query_set)[ranking["query"]]
        rankings.append(ranking.assign(query=ranking["query"] + first_query, kind=kinds))
        first_query += len(matrix)
        for q in (
            np.flatnonzero(query_set.true.any(axis=1))
            if isinstance(query_set, EntityQueries)
            else ()
        ):
            ranks.append(
                filtered_ranks(matrix[q, query_set.true[q]], matrix[q, query_set.other[q]])
            )
            answers.append(np.full(len(ranks[-1]), query_set.other[q].sum() + 1))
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
    facts: Facts, query_set: QuerySet, scores: np.ndarray, calibration: Calibration | None
) -> pd.DataFrame:
    asked = np.flatnonzero(query_set.true.any(axis=1))
    depth, found = max(10, _KEPT // len(asked)), []
    for query in asked:
        row, true = scores[query], query_set.true[query]
        ordered = np.sort(row[true | query_set.other[query]])
        cut = ordered[-min(len(ordered), depth + 2 * true.sum())]
        kept = np.flatnonzero(true | (query_set.other[query] & (row > cut)))
        kept = kept[np.argsort(-row[kept], kind="stable")]
        below, through = (ordered.searchsorted(row[kept], side) for side in ("left", "right"))
        found.append((np.full(len(kept), query), kept, len(ordered) - (below + through - 1) / 2))
    queries, candidates, ranks = map(np.concatenate, zip(*found, strict=True))
    relations, score = query_set.relations[queries], scores[queries, candidates]
    frame = names_frame(facts.entities, query_set.entities(queries, candidates))
    frame.insert(1, "relation", facts.relations[relations])
    frame.insert(0, "query", queries)
    probability = calibration.probability(score, relations) if calibration else np.nan
    return frame.assign(
        score=score, probability=probability, rank=ranks, true=query_set.true[queries, candidates]
    )
