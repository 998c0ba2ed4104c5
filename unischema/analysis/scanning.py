"""Scoring many cells a block at a time, so that no pairs × relations matrix is ever held."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from unischema.facts.table import EMPTY, Facts
from unischema.model.model import Features, Load, Model
from unischema.model.pairs import Pairs
from unischema.model.part import Matrix, Questions, blocks

_CELLS_AT_ONCE = 8_000_000
_MOST_CELLS_PER_RELATION = 20_000_000


class Block(NamedTuple):
    relations: np.ndarray
    scores: np.ndarray
    """(relations, cells), with -inf for what is observed or makes no sense."""
    entities: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """The pairs behind some rows and columns."""
    covered: np.ndarray | None = None
    """(cells,) whether the KB covers each pair; None where that does not matter."""


Scan = Iterator[Callable[[], Block]]
"""Blocks that are scored when called, perhaps on another thread."""


def scan_pairs(model: Model, relations: np.ndarray, pairs: Pairs | None) -> Scan:
    """These relations for these pairs, by default those of the fact table."""

    def prepared(load: Load) -> tuple[Pairs, Features, Matrix, np.ndarray]:
        some, features = load()
        return some, features, some.known.T.tocsr(), some.covered()

    def score(prepare: Callable[[], tuple], ids: np.ndarray) -> Block:
        some, features, observed, covered = prepare()
        scores = model.grid(features, ids)
        scores[observed[ids].nonzero()] = -np.inf
        if (fits := model.facts.fits(ids, entities := some.entities)) is not None:
            scores[~fits] = -np.inf
        return Block(ids, scores, lambda rows, columns: entities[columns], covered)

    for size, load in model.in_blocks(pairs):
        prepare = cache(partial(prepared, load))
        groups = blocks(len(relations), _CELLS_AT_ONCE // size)
        if len(groups) > 1:  # they share the features; a lone group finds them on its own thread
            prepare()
        for group in groups:
            yield partial(score, prepare, relations[group])


def scan_answers(model: Model, relations: np.ndarray, entity: int, open_slot: int) -> Scan:
    """(entity, relation, ?) or (?, relation, entity), over all entities."""
    everyone = np.arange(len(model.facts.entities))

    def score(ids: np.ndarray) -> Block:
        questions = Questions(ids, np.full(len(ids), entity), open_slot, everyone)
        return Block(ids, _unobserved(model, questions), partial(questions.entities, arity=2))

    for block in blocks(len(relations), max(1, _CELLS_AT_ONCE // len(everyone))):
        yield partial(score, relations[block])


def scan_graph(model: Model, relations: np.ndarray) -> Scan:
    """The pairs of a graph, mentioned or not.

    For each relation, the slot that has taken fewer entities keeps to those, commonest first, and
    the other is open to all. That finds a missing citizenship without trying every two entities.
    """
    facts = model.facts
    everyone = np.arange(len(facts.entities))

    def score(relation: int, given: np.ndarray, open_slot: int) -> Block:
        questions = Questions(np.full(len(given), relation), given, open_slot, everyone)
        return Block(
            np.array([relation]),
            _unobserved(model, questions).reshape(1, -1),
            lambda _, cells: questions.entities(*np.divmod(cells, len(everyone)), arity=2),
        )

    for relation in relations:
        pairs = facts.pairs[facts.by_relation[[relation]].indices]
        taken = [np.unique(ids, return_counts=True) for ids in pairs[pairs[:, 1] != EMPTY].T]
        slot = int(len(taken[1][0]) < len(taken[0][0]))
        given, counts = taken[slot]
        given = given[np.argsort(-counts, kind="stable")]
        given = given[: max(20, _MOST_CELLS_PER_RELATION // len(everyone))]
        for block in blocks(len(given), max(1, _CELLS_AT_ONCE // len(everyone))):
            yield partial(score, relation, given[block], 1 - slot)


def _unobserved(model: Model, questions: Questions) -> np.ndarray:
    """The scores of questions whose candidates are all entities."""
    scores = model.answers(questions)
    for relation in np.unique(questions.relations):
        asked = np.flatnonzero(questions.relations == relation)
        _rule_out(model.facts, scores, relation, asked, questions)
    return scores


def _rule_out(
    facts: Facts, scores: np.ndarray, relation: int, asked: np.ndarray, questions: Questions
) -> None:
    pairs = facts.pairs[facts.by_relation[[relation]].indices]
    pairs = pairs[(pairs != EMPTY).all(axis=1)]
    if not len(pairs):  # a unary relation
        scores[asked] = -np.inf
    row_of = np.full(len(facts.entities), -1)
    row_of[questions.given[asked]] = asked
    rows, answers = row_of[pairs[:, 1 - questions.open_slot]], pairs[:, questions.open_slot]
    scores[rows[rows >= 0], answers[rows >= 0]] = -np.inf
    if not (pairs[:, 0] == pairs[:, 1]).any():
        scores[asked, questions.given[asked]] = -np.inf
