"""Hiding facts the way the model is used, and ranking them afterwards.

A pair that needs predictions has patterns and no KB fact. So some pairs lose all their KB facts,
and others lose one pattern. Hiding random cells instead would leak through sibling relations. A
graph without text loses random facts, to be found again among all entities.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.table import EMPTY, Facts, ones_at
from unischema.metrics import average_precision
from unischema.model.pairs import Pairs
from unischema.model.part import Part, Questions

LEAST_HIDDEN = 5
_MOST_PAIRS, _MOST_CANDIDATES, _MOST_CELLS = 10_000, 20_000, 4_000_000
"""More would cost time and tell no more."""
_LEAST_QUESTIONS = 300


@dataclass(frozen=True, eq=False)
class Panel(ABC):
    """Queries that each rank the same candidates. Matrices are (queries, candidates)."""

    relations: np.ndarray
    true: np.ndarray
    """The hidden facts."""
    other: np.ndarray
    """The cells that are neither hidden nor still observed."""
    query_weight: np.ndarray
    candidate_weight: np.ndarray
    """How many of all queries, and of all candidates, each sampled one stands for."""

    @abstractmethod
    def scores(self, part: Part) -> np.ndarray: ...

    @abstractmethod
    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class PairPanel(Panel):
    """Each query is a relation, and the candidates are pairs."""

    pairs: Pairs

    def scores(self, part: Part) -> np.ndarray:
        return part.grid(self.pairs, self.relations)

    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        return self.pairs.entities[candidates]


@dataclass(frozen=True, eq=False)
class EntityPanel(Panel):
    """Each query is an open fact, and the candidates are entities."""

    facts: Facts
    questions: Questions

    def scores(self, part: Part) -> np.ndarray:
        return part.answers(self.facts, self.questions)

    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        return self.questions.entities(queries, candidates, self.facts.arity)


Scores = list[np.ndarray]
"""One matrix for each panel."""


@dataclass(frozen=True, eq=False)
class HoldOut:
    training: Facts
    panels: list[Panel]
    protocol: str
    split: str

    def scores(self, parts: Sequence[Part]) -> Scores:
        return [
            sum((panel.scores(p) for p in parts[1:]), panel.scores(parts[0]))
            for panel in self.panels
        ]

    def per_relation(self, scores: Scores) -> pd.DataFrame:
        """`relation kind true ap`. A relation with several queries gets their weighted mean."""
        relations, counts, precisions = np.array(
            [
                (panel.relations[q], true.sum(), average_precision(row[true], row[panel.other[q]]))
                for panel, matrix in zip(self.panels, scores, strict=True)
                for q, (row, true) in enumerate(zip(matrix, panel.true, strict=True))
                if true.any()
            ]
        ).T
        ids, position = np.unique(relations.astype(int), return_inverse=True)
        true = np.bincount(position, counts)
        return pd.DataFrame(
            {
                "relation": self.training.relations[ids],
                "kind": self.training.kinds[ids],
                "true": true.astype(int),
                "ap": np.bincount(position, counts * precisions) / true,
            }
        )


def hold_out(facts: Facts, share: float) -> HoldOut | None:
    """Hide a `share` of the facts; None if that is too few to tell anything.

    The choice ignores the model's seed, so that runs on the same facts can be compared.
    """
    random = np.random.default_rng(0)
    hide = _hide_in_graph if facts.is_graph else _hide_in_pairs
    hidden, training, panels, protocol = hide(facts, share, random)
    panels = [panel for panel in panels if panel.true.any()]
    if hidden.sum() < LEAST_HIDDEN or hidden.all() or not panels:
        return None
    digest = hashlib.sha256(facts.fingerprint.encode() + np.packbits(hidden).tobytes())
    return HoldOut(training, panels, protocol, digest.hexdigest())


_Hidden = tuple[np.ndarray, Facts, list[Panel], str]


def _hide_in_pairs(facts: Facts, share: float, random: np.random.Generator) -> _Hidden:
    rows, relations = facts.cells
    is_kb = facts.is_kb[relations]
    drawn, share = random.random(facts.n_pairs), min(share, _MOST_PAIRS / facts.n_pairs)
    losing_kb = (drawn < share) & (np.bincount(rows[~is_kb], minlength=facts.n_pairs) > 0)
    hidden_kb = is_kb & losing_kb[rows]
    if hidden_kb.sum() >= LEAST_HIDDEN:
        eligible, steps = ~is_kb, [f"all KB facts of {losing_kb.sum():,} pairs with text"]
    else:  # text and KB barely overlap, or one is missing
        hidden_kb[:], eligible, steps = False, np.ones(len(rows), bool), []

    # A pair should keep something to be judged by, unless few pairs have two facts.
    counts = np.bincount(rows[eligible], minlength=facts.n_pairs)
    least = 2 if (counts >= 2).sum() >= 0.1 * (counts >= 1).sum() else 1
    losing_one = (drawn > 1 - share) & (counts >= least)
    shuffled = random.permutation(np.flatnonzero(eligible & losing_one[rows]))
    hidden_one = np.zeros(len(rows), bool)
    hidden_one[shuffled[np.unique(rows[shuffled], return_index=True)[1]]] = True
    if hidden_one.any():
        steps.append(f"one {'pattern' if steps else 'fact'} each of {losing_one.sum():,} pairs")

    hidden = hidden_kb | hidden_one
    training = facts.with_cells(rows[~hidden], relations[~hidden])
    panels: list[Panel] = []
    for some, losing in ((hidden_kb, losing_kb), (hidden_one, losing_one)):
        if some.any():
            truth = ones_at(relations[some], rows[some], facts.by_relation.shape)
            asked = np.flatnonzero(
                facts.is_kb if some is hidden_kb else _any(facts, relations[eligible])
            )
            panels.append(
                _pair_panel(facts, training, truth, asked, np.flatnonzero(losing), random)
            )
    return hidden, training, panels, f"Hid {', and '.join(steps)}, and ranked those pairs."


def _any(facts: Facts, relations: np.ndarray) -> np.ndarray:
    return np.bincount(relations, minlength=len(facts.relations)) > 0


def _pair_panel(
    facts: Facts,
    training: Facts,
    truth: sparse.csr_array,
    relations: np.ndarray,
    rows: np.ndarray,
    random: np.random.Generator,
) -> PairPanel:
    chosen, weight = _sample(np.diff(truth.indptr)[relations] > 0, _MOST_CELLS // len(rows), random)
    relations = relations[chosen]
    other = facts.by_relation[relations][:, rows].toarray() == 0
    if (fits := facts.fits(relations, facts.pairs[rows])) is not None:
        other &= fits
    true = truth[relations][:, rows].toarray() > 0
    return PairPanel(
        relations, true, other, weight, np.ones(len(rows)), Pairs.of_rows(training, rows)
    )


def _hide_in_graph(facts: Facts, share: float, random: np.random.Generator) -> _Hidden:
    rows, relations = facts.cells
    entities, n = facts.pairs[rows], len(facts.entities)
    binary = (entities != EMPTY).all(axis=1)
    hidden = binary & (random.random(len(rows)) < min(share, 2 * _MOST_PAIRS / len(rows)))
    training = facts.with_cells(rows[~hidden], relations[~hidden])
    panels: list[Panel] = []
    for slot in (1, 0) if hidden.any() else ():
        keys = relations[binary].astype(np.int64) * n + entities[binary, 1 - slot]
        keys, question = np.unique(keys, return_inverse=True)
        answers, is_hidden = entities[binary, slot], hidden[binary]
        known = ones_at(question, answers, (len(keys), n))
        truth = ones_at(question[is_hidden], answers[is_hidden], known.shape)
        most = max(_LEAST_QUESTIONS, _MOST_CELLS // n)
        chosen, weight = _sample(np.diff(truth.indptr) > 0, most, random)
        # A question known only from its hidden answer would flatter the calibration.
        weight *= (np.diff(known.indptr) > np.diff(truth.indptr))[chosen]
        candidates, candidate_weight = _sample(
            truth[chosen].sum(axis=0) > 0, _MOST_CANDIDATES, random
        )
        asked, given = np.divmod(keys[chosen], n)
        panels.append(
            EntityPanel(
                asked,
                truth[chosen][:, candidates].toarray() > 0,
                known[chosen][:, candidates].toarray() == 0,
                weight,
                candidate_weight,
                training,
                Questions(asked, given, slot, candidates),
            )
        )
    among = "all" if n <= _MOST_CANDIDATES else f"a sample of {_MOST_CANDIDATES:,}"
    protocol = (
        f"Hid {hidden.sum():,} facts, and ranked {among} entities as their subject and object."
    )
    return hidden, training, panels, protocol


def _sample(
    useful: np.ndarray, most: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` positions, mainly `useful` ones, and how many each stands for."""
    first, rest = np.flatnonzero(useful), np.flatnonzero(~useful)
    n_first = min(len(first), max(most * 3 // 4, most - len(rest)))
    weights = np.zeros(len(useful))
    for group, n in ((first, n_first), (rest, min(len(rest), most - n_first))):
        weights[random.choice(group, n, replace=False)] = len(group) / max(n, 1)
    return np.flatnonzero(weights), weights[weights > 0]
