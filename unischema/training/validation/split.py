"""Hiding facts the way the model is used, and ranking them afterwards.

A pair that needs predictions has patterns and no KB fact. So some pairs lose all their KB facts,
and others lose one pattern. Hiding random cells instead would leak through sibling relations. Of
the KB facts without text, random ones are hidden, to be found again among all entities.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from unischema.facts.indexing import ones_at
from unischema.facts.labels import mirrored
from unischema.facts.table import EMPTY, Facts, turned
from unischema.metrics import average_precision, chance_precision
from unischema.model import scoring
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import Part, Questions
from unischema.model.validation import GRAPH

LEAST_HIDDEN = 5
"""With fewer hidden facts, even early stopping would follow noise."""
_MOST_PAIRS, _MOST_CANDIDATES, _MOST_CELLS = 10_000, 20_000, 4_000_000
"""More would cost time and tell no more."""
_LEAST_QUESTIONS = 300
"""However many entities there are, so many open facts are ranked, for a usable MRR."""


@dataclass(frozen=True, eq=False)
class QuerySet(ABC):
    """Queries that each rank the same candidates. Matrices are (queries, candidates)."""

    relations: np.ndarray
    true: np.ndarray
    """The hidden facts."""
    other: np.ndarray
    """The cells that are neither hidden nor still observed."""
    query_weight: np.ndarray
    candidate_weight: np.ndarray
    """How many of all queries, and of all candidates, each sampled one stands for."""
    share: float
    """The share of the candidates' facts that was hidden."""

    @abstractmethod
    def scores(self, part: Part) -> np.ndarray: ...

    @abstractmethod
    def scores_of_model(self, model: Model) -> np.ndarray: ...

    @abstractmethod
    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class PairQueries(QuerySet):
    """Each query is a relation, and the candidates are pairs."""

    pairs: Pairs

    def scores(self, part: Part) -> np.ndarray:
        return part.grid(self.pairs, self.relations)

    def scores_of_model(self, model: Model) -> np.ndarray:
        features = scoring.features(model, self.pairs)
        return (
            scoring.grid(model, features, self.relations)
            - scoring.bias(model)[self.relations][:, features.groups]
        )

    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        return self.pairs.entities[candidates]


@dataclass(frozen=True, eq=False)
class EntityQueries(QuerySet):
    """Each query is an open fact, and the candidates are entities."""

    facts: Facts
    questions: Questions

    def scores(self, part: Part) -> np.ndarray:
        return part.answers(self.facts, self.questions)

    def scores_of_model(self, model: Model) -> np.ndarray:
        return scoring.graph_answers(model, self.questions)

    def entities(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        return self.questions.entities(queries, candidates, self.facts.arity)


Scores = dict[QuerySet, np.ndarray]


@dataclass(frozen=True, eq=False)
class HoldOut:
    training: Facts
    query_sets: list[QuerySet]
    protocol: str
    split: str

    def scores(self, parts: Sequence[Part], *, graph: bool) -> Scores:
        """Open questions are put only to parts that predict from the `graph`."""
        return {
            query_set: sum((query_set.scores(p) for p in parts[1:]), query_set.scores(parts[0]))
            for query_set in self.query_sets
            if graph or isinstance(query_set, PairQueries)
        }

    def kinds(self, query_set: QuerySet) -> np.ndarray:
        """(queries,) the kind of held-out facts that each one asks for."""
        if isinstance(query_set, EntityQueries) and self.training.has_text.any():
            return np.full(len(query_set.relations), GRAPH)
        return self.training.kinds[query_set.relations]

    def per_relation(self, scores: Scores) -> pd.DataFrame:
        """`relation kind true ap chance`. Several queries of a relation give a weighted mean."""
        rows = []
        for query_set, matrix in scores.items():
            kinds = self.kinds(query_set)
            for q in np.flatnonzero(query_set.true.any(axis=1)):
                true, other = matrix[q, query_set.true[q]], matrix[q, query_set.other[q]]
                ap = average_precision(true, other)
                rows.append((query_set.relations[q], kinds[q], len(true), ap, len(other)))
        queries = pd.DataFrame(rows, columns=["relation", "kind", "true", "ap", "other"])
        others = queries.pop("other").to_numpy()
        queries["chance"] = chance_precision(queries["true"].to_numpy(), others)
        means = ["ap", "chance"]
        queries[means] = queries[means].mul(queries["true"], axis="index")
        table = queries.groupby(["relation", "kind"], as_index=False).sum()
        table[means] = table[means].div(table["true"], axis="index")
        return table.assign(relation=self.training.relations.take(table["relation"].to_numpy(int)))


def hold_out(facts: Facts, share: float, *, graph: bool) -> HoldOut | None:
    """Hide a `share` of the facts; None if that is too few to tell anything.

    Open questions are asked only of a model that predicts from the `graph`. What is hidden depends
    neither on that nor on the model's seed, so that runs on the same facts can be compared.
    """
    random, nothing = np.random.default_rng(0), np.zeros(len(facts), bool)
    has_pairs = facts.has_text.any() or not facts.has_graph
    losses, mirrors = _hide_in_pairs(facts, share, random) if has_pairs else ([], nothing)
    # Beside text, the graph loses what it would by default without any.
    graph_share = share / 2 if has_pairs else share
    in_graph = _hide_in_graph(facts, graph_share, random) if facts.has_graph else nothing
    hidden = np.any([in_graph, mirrors, *(loss.hidden for loss in losses)], axis=0)
    if hidden.sum() < LEAST_HIDDEN or hidden.all():
        return None
    training = facts.without(hidden)
    query_sets: list[QuerySet] = [_pair_queries(facts, training, loss, random) for loss in losses]
    steps = [f"Hid {', and '.join(loss.words for loss in losses)}, and ranked those pairs."]
    steps *= bool(losses)
    if graph and in_graph.any():
        query_sets += [_entity_queries(facts, training, in_graph, slot, random) for slot in (1, 0)]
        n = len(facts.entities)
        among = "all" if n <= _MOST_CANDIDATES else f"a sample of {_MOST_CANDIDATES:,}"
        steps.append(
            f"Hid {in_graph.sum():,} {'KB facts without text' if has_pairs else 'facts'}, and "
            f"ranked {among} entities as their subject and object."
        )
    if not (query_sets := [query_set for query_set in query_sets if query_set.true.any()]):
        return None
    digest = hashlib.sha256(facts.fingerprint.encode() + np.packbits(hidden).tobytes())
    return HoldOut(training, query_sets, " ".join(steps), digest.hexdigest())


class _Hidden(NamedTuple):
    """Some pairs, and the facts that they lose."""

    pairs: np.ndarray
    hidden: np.ndarray
    among: np.ndarray
    """The facts of the kind that was drawn from. Like `hidden`, it is a mask of `Facts.cells`."""
    words: str


def _hide_in_pairs(
    facts: Facts, share: float, random: np.random.Generator
) -> tuple[list[_Hidden], np.ndarray]:
    """What pairs lose, and the mirror images of the hidden patterns, which must go with them."""
    rows, relations = facts.cells
    is_kb = facts.is_kb[relations]
    drawn, share = random.random(facts.n_pairs), min(share, _MOST_PAIRS / facts.n_pairs)
    losing_kb = (drawn < share) & facts.has_text
    hidden_kb = is_kb & losing_kb[rows]
    losses, eligible = [], ~is_kb
    if hidden_kb.sum() >= LEAST_HIDDEN:
        words = f"all KB facts of {losing_kb.sum():,} pairs with text"
        losses.append(_Hidden(losing_kb, hidden_kb, is_kb, words))
    elif not facts.has_graph:  # text and KB barely overlap, or one is missing
        eligible = np.ones(len(rows), bool)

    # A pair should keep something to be judged by, unless few pairs have two facts.
    counts = np.bincount(rows[eligible], minlength=facts.n_pairs)
    least = 2 if (counts >= 2).sum() >= 0.1 * (counts >= 1).sum() else 1
    losing_one = (drawn > 1 - share) & (counts >= least)
    reverse = np.full(facts.n_pairs, -1)
    if facts.arity > 1:
        reverse[losing_one] = facts.find_pairs(turned(facts.pairs[losing_one]))
    # The reversed pair loses the mirror image, so it must not be asked about as well.
    is_asked = losing_kb[reverse] | (losing_one[reverse] & (reverse < np.arange(facts.n_pairs)))
    losing_one &= (reverse < 0) | ~is_asked
    shuffled = random.permutation(np.flatnonzero(eligible & losing_one[rows]))
    hidden_one = np.zeros(len(rows), bool)
    hidden_one[shuffled[np.unique(rows[shuffled], return_index=True)[1]]] = True
    if hidden_one.any():
        what = "fact" if (eligible & is_kb).any() else "pattern"
        words = f"one {what} each of {losing_one.sum():,} pairs"
        losses.append(_Hidden(losing_one, hidden_one, eligible, words))

    patterns = hidden_one & ~is_kb & (reverse[rows] >= 0)
    images = facts.find_relations(mirrored(facts.relations.take(relations[patterns])))
    lost = facts.with_cells(reverse[rows[patterns]][images >= 0], images[images >= 0])
    return losses, (facts.matrix + lost.matrix.multiply(facts.matrix)).data > 1


def _pair_queries(
    facts: Facts, training: Facts, loss: _Hidden, random: np.random.Generator
) -> PairQueries:
    rows, (owners, columns) = np.flatnonzero(loss.pairs), facts.cells
    truth = ones_at(columns[loss.hidden], owners[loss.hidden], facts.by_relation.shape)
    relations = np.unique(columns[loss.among])
    chosen, weight = _sample(np.diff(truth.indptr)[relations] > 0, _MOST_CELLS // len(rows), random)
    relations = relations[chosen]
    other = facts.by_relation[relations][:, rows].toarray() == 0
    if (fits := facts.fits(relations, facts.pairs[rows])) is not None:
        other &= fits
    true = truth[relations][:, rows].toarray() > 0
    share = loss.hidden.sum() / (loss.among & loss.pairs[owners]).sum()
    pairs = Pairs.of_entities(training, facts.pairs[rows])
    return PairQueries(relations, true, other, weight, np.ones(len(rows)), share, pairs)


def _in_graph(facts: Facts) -> np.ndarray:
    """The binary facts of pairs without text, as a mask of `Facts.cells`."""
    return (~facts.has_text & (facts.pairs != EMPTY).all(axis=1))[facts.cells[0]]


def _hide_in_graph(facts: Facts, share: float, random: np.random.Generator) -> np.ndarray:
    eligible, entities = _in_graph(facts), facts.pairs[facts.cells[0]]
    share = min(share, 2 * _MOST_PAIRS / max(eligible.sum(), 1))
    hidden = eligible & (random.random(len(facts)) < share)
    # An entity with nothing left would stand out as the answer to some hidden fact.
    return hidden & np.isin(entities, entities[~hidden]).all(axis=1)


def _entity_queries(
    facts: Facts, training: Facts, hidden: np.ndarray, slot: int, random: np.random.Generator
) -> EntityQueries:
    rows, relations = facts.cells
    entities, n = facts.pairs[rows], len(facts.entities)
    binary = (entities != EMPTY).all(axis=1) & facts.is_kb[relations]
    keys = relations[binary].astype(np.int64) * n + entities[binary, 1 - slot]
    keys, question = np.unique(keys, return_inverse=True)
    answers, is_hidden = entities[binary, slot], hidden[binary]
    known = ones_at(question, answers, (len(keys), n))
    truth = ones_at(question[is_hidden], answers[is_hidden], known.shape)
    most = max(_LEAST_QUESTIONS, _MOST_CELLS // n)
    chosen, weight = _sample(np.diff(truth.indptr) > 0, most, random)
    # A question known only from its hidden answer would flatter the calibration.
    weight *= (np.diff(known.indptr) > np.diff(truth.indptr))[chosen]
    candidates, candidate_weight = _sample(truth[chosen].sum(axis=0) > 0, _MOST_CANDIDATES, random)
    asked, given = np.divmod(keys[chosen], n)
    with_text = facts.pairs[facts.has_text & (facts.pairs != EMPTY).all(axis=1)]
    mentioned = ones_at(with_text[:, 1 - slot], with_text[:, slot], (n, n))
    return EntityQueries(
        asked,
        truth[chosen][:, candidates].toarray() > 0,
        (known[chosen] + mentioned[given])[:, candidates].toarray() == 0,
        weight,
        candidate_weight,
        hidden.sum() / _in_graph(facts).sum(),
        training,
        Questions(asked, given, slot, candidates),
    )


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
