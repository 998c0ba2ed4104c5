"""From held-out scores to a calibration, for the KB relations whose held-out facts allow one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from unischema.facts.table import Facts, turned
from unischema.metrics import above_chance
from unischema.model import diagnostics, scoring
from unischema.model.calibration import NO_PATTERNS, Calibration, damped
from unischema.model.coverage import COVERED, GROUPS, TEXTLESS, TEXTLESS_COVERED
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import evenly
from unischema.model.validation import LEAST_FACTS
from unischema.training.validation.positive_unlabelled import Line, fit_line
from unischema.training.validation.sampling import sample_cells
from unischema.training.validation.split import LEAST_HIDDEN, Scores

_LEAST_Z = 3.0
"""Standard errors above chance. A random order gets there about once in a thousand times."""
_MISSED_IF_COVERED = 0.1
"""The facts that a KB misses of a pair that it covers, as a share of what it misses overall."""
_MOST_MISSING = 2.5
"""Past this many missing facts for each recorded one, a KB mostly lacks whole pairs."""
_GRAPH_MARGIN = 2.0
"""A graph misses as much of covered pairs as of others. One relation may miss twice that."""
_LONE_FACT_WEIGHT = 0.05
"""A pair's only fact says little of how often its relation joins another, so it counts less."""
_MOST_CELLS, _MOST_PAIRS = 2_000_000, 20_000
"""The discounts are found on a sample of this size, which takes well under a second."""


def no_probabilities(cause: str) -> str:
    return f"This model gives scores but no probabilities, because {cause}."


class Estimate(NamedTuple):
    """What the held-out KB facts of pairs with text, or of those without, show."""

    each: np.ndarray
    """(relations,) the number of hidden facts."""
    line: Line | None
    """None if they are very few, or rank no better than chance."""
    at_chance: np.ndarray
    """bool (relations,): those with enough hidden facts to show that they rank no better."""

    @property
    def hidden(self) -> int:
        return int(self.each.sum())

    def within(self, completeness: float) -> Estimate:
        """With no more facts missing than a KB of this completeness allows."""
        if (line := self.line) is None:
            return self
        shift = min(0, logit(line.completeness) - logit(completeness))
        line = replace(line, offset=line.offset + shift, missing=line.missing * np.exp(shift))
        return self._replace(line=line)


def fit_estimate(facts: Facts, scores: Scores, known: np.ndarray) -> Estimate:
    n = len(facts.relations)
    lead, variance, hidden = np.zeros((3, n))
    scores = {
        query_set: some
        for query_set, some in scores.items()
        if facts.is_kb[query_set.relations].any()
    }
    for query_set, matrix in scores.items():
        for q in np.flatnonzero(query_set.true.any(axis=1) & facts.is_kb[query_set.relations]):
            relation, true = query_set.relations[q], matrix[q, query_set.true[q]]
            some_lead, some_variance = above_chance(true, matrix[q, query_set.other[q]])
            lead[relation] += some_lead
            variance[relation] += some_variance
            hidden[relation] += len(true) / len(scores)  # a graph asks for each fact twice
    at_chance = (hidden >= LEAST_FACTS) & (lead <= _LEAST_Z * np.sqrt(variance))
    count, line = int(hidden.sum()), None
    if (
        count >= LEAST_HIDDEN
        and lead[~at_chance].sum() > _LEAST_Z * variance[~at_chance].sum() ** 0.5
    ):
        cells = sample_cells(scores)
        used = (cells.query_weight > 0) & (facts.is_kb & ~at_chance)[cells.relation]
        if min((used & cells.true).sum(), (used & ~cells.true).sum()) >= LEAST_HIDDEN:
            line = fit_line(facts, cells, cells.of(scores), used, known)
    return Estimate(hidden, line, at_chance if line else hidden >= LEAST_HIDDEN)


def without_text(facts: Facts) -> np.ndarray:
    """(relations,) the log of the chance that one of its facts has no text."""
    return np.log((facts.by_relation @ ~facts.has_text + 0.1) / (facts.support + 0.1))


def why_none(facts: Facts, estimates: list[Estimate]) -> str:
    """Why these held-out facts give no calibration, or nothing if they do."""
    if not facts.is_kb.any():
        return NO_PATTERNS
    if (hidden := sum(estimate.hidden for estimate in estimates)) < LEAST_FACTS:
        return no_probabilities(
            f"too few KB facts could be held out: {hidden}, where it takes {LEAST_FACTS}"
        )
    if sum(estimate.hidden for estimate in estimates if estimate.line) < LEAST_FACTS:
        return no_probabilities("its held-out KB facts ranked no better than chance")
    return ""


def calibration_of(facts: Facts, estimates: list[Estimate]) -> Calibration:
    """That of the first estimate with a line. The biases of pairs without text bring in the second.

    Their scores must then be multiplied by the ratio of the two slopes.
    """
    first, *_ = lines = [estimate.line for estimate in estimates if estimate.line]
    bias = np.zeros((len(facts.relations), len(GROUPS)), np.float32)
    if graph := estimates[1].line:
        bias[:, TEXTLESS:] = (
            facts.is_kb * (graph.offset + without_text(facts) - first.offset) / first.slope
        )[:, None]
    # A relation is tested where it has more of its hidden facts.
    with_text, without = estimates
    in_graph = (without.each > with_text.each) & bool(without.line)
    at_chance = np.where(in_graph, without.at_chance, with_text.at_chance)
    covers = facts.is_kb & ~at_chance
    counts = [estimate.hidden for estimate in estimates if estimate.line]
    completeness = lines[0 if counts[0] >= LEAST_FACTS else -1].completeness
    return Calibration(
        slope=first.slope,
        offset=np.where(covers, first.offset, np.nan),
        damping=first.damping,
        group_bias=bias,
        missing=np.where(covers, first.missing, np.nan),
        completeness=completeness,
        hidden=sum(counts),
    )


def with_covered_biases(model: Model, graph: Line | None) -> Calibration:
    """The model's calibration, doubting the facts that the KB lacks of pairs that it covers.

    Held-out facts say little of those pairs, whose other facts the model has learnt by heart. So
    each relation is discounted until no more are expected to be missing than the KB's completeness
    allows. `graph` is the line of the pairs without text.
    """
    facts, calibration = model.facts, diagnostics.calibration_for(model)
    in_graph, bias = ~facts.has_text & model.uses_graph, calibration.group_bias.copy()
    is_covered, has_other = facts.kb_counts > 0, facts.kb_counts > 1
    had = facts.by_relation @ (~in_graph * np.where(has_other, 1, _LONE_FACT_WEIGHT)) + 1
    missing = _MISSED_IF_COVERED * min(_MOST_MISSING, 1 / calibration.completeness - 1)
    bias[:, COVERED] -= _discounts(model, facts.pairs[is_covered & ~in_graph], missing * had)
    if graph:
        has_other |= facts.find_pairs(turned(facts.pairs)) >= 0
        had = facts.by_relation @ (in_graph * np.where(has_other, 1, _LONE_FACT_WEIGHT)) + 1
        linked = np.vstack([facts.pairs[in_graph], facts.turned_pairs])
        bias[:, TEXTLESS_COVERED] -= _discounts(model, linked, _GRAPH_MARGIN * graph.missing * had)
    return replace(calibration, group_bias=bias)


def _discounts(model: Model, entities: np.ndarray, most: np.ndarray) -> np.ndarray:
    """(relations,) what leaves no more than `most` facts of these pairs expected to be missing."""
    facts, calibration = model.facts, diagnostics.calibration_for(model)
    kb, loss = np.flatnonzero(calibration.covers), np.zeros(len(facts.relations))
    if not len(entities):
        return loss
    sample = evenly(len(entities), min(_MOST_PAIRS, _MOST_CELLS // len(kb) + 1))
    pairs, expected = (
        Pairs.of_entities(facts, entities[sample]),
        most[kb] * len(sample) / len(entities),
    )
    z = calibration.linear(scoring.grid(model, scoring.features(model, pairs), kb), kb[:, None])
    z[pairs.known[:, kb].T.nonzero()] = -np.inf
    for step in 16 / 2 ** np.arange(9):  # a bisection for all relations at once
        chances = expit(damped(z - (loss[kb] + step)[:, None], calibration.damping))
        loss[kb] += step * (chances.sum(axis=1) > expected)
    return loss / calibration.slope
