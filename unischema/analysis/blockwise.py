"""Scoring many cells a block at a time, so that no pairs × relations matrix is ever held."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from unischema.facts.table import EMPTY
from unischema.model import scoring
from unischema.model.coverage import TEXTLESS
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import Matrix, Questions, blocks
from unischema.progress import Callback, Progress, ignore

_CELLS_AT_ONCE = 8_000_000
_MOST_CELLS_PER_RELATION = 20_000_000
"""Keeps a graph's list to a fraction of a second for each relation."""


class Block(NamedTuple):
    relations: np.ndarray
    scores: np.ndarray
    """(relations, cells), with -inf for what is observed or makes no sense."""
    entities: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """The pairs behind some rows and columns."""
    groups: np.ndarray
    """(cells,) the pairs' groups of `coverage`."""


Scan = Iterator[Callable[[], Block]]
"""Blocks that are scored when called, perhaps on another thread."""


def scan_pairs(
    model: Model,
    relations: np.ndarray,
    pairs: Pairs | None = None,
    *,
    turned: bool = False,
    watch: Callback = ignore,
) -> Scan:
    """These relations for these pairs, by default those of the fact table, or those `turned`."""
    facts, done = model.facts, 0
    count = len(pairs) if pairs is not None else len(facts.turned_pairs if turned else facts.pairs)

    def score(features: scoring.Features, observed: Matrix, ids: np.ndarray) -> Block:
        scores, entities = scoring.grid(model, features, ids), features.pairs.entities
        scores[observed[ids].nonzero()] = -np.inf
        if (fits := facts.fits(ids, entities)) is not None:
            scores[~fits] = -np.inf
        return Block(ids, scores, lambda rows, columns: entities[columns], features.groups)

    for features in scoring.feature_blocks(model, pairs, turned=turned):
        size, observed = len(features.pairs), features.pairs.known.T.tocsr()
        for block in blocks(len(relations), _CELLS_AT_ONCE // size):
            watch(Progress("Ranking", (done + size * block.start / len(relations)) / count))
            yield partial(score, features, observed, relations[block])
        done += size


def scan_answers(
    model: Model, relations: np.ndarray, entity: int, open_slot: int, *, loop: bool
) -> Scan:
    """(entity, relation, ?) or (?, relation, entity), over those that share no pair with it.

    With `loop`, the entity itself is an answer too.
    """
    everyone = np.arange(len(model.facts.entities))

    def score(ids: np.ndarray) -> Block:
        questions = Questions(ids, np.full(len(ids), entity), open_slot, everyone)
        scores = _unlinked(model, questions)
        if not loop:
            scores[:, entity] = -np.inf
        return Block(ids, scores, partial(questions.entities, arity=2), _textless(len(everyone)))

    for block in blocks(len(relations), max(1, _CELLS_AT_ONCE // len(everyone))):
        yield partial(score, relations[block])


def scan_graph(model: Model, relations: np.ndarray, watch: Callback) -> Scan:
    """The pairs that the table does not have, either way round.

    For each relation, the slot that has taken fewer entities keeps to those, commonest first, and
    the other is open to all. That finds a missing citizenship without trying every two entities.
    """
    facts = model.facts
    everyone = np.arange(len(facts.entities))

    def score(relation: int, given: np.ndarray, open_slot: int) -> Block:
        questions = Questions(np.full(len(given), relation), given, open_slot, everyone)
        return Block(
            np.array([relation]),
            _unlinked(model, questions).reshape(1, -1),
            lambda _, cells: questions.entities(*np.divmod(cells, len(everyone)), arity=2),
            _textless(len(given) * len(everyone)),
        )

    for done, relation in enumerate(relations):
        watch(Progress("Ranking", done / len(relations)))
        pairs = facts.pairs[facts.by_relation[[relation]].indices]
        taken = [np.unique(ids, return_counts=True) for ids in pairs[pairs[:, 1] != EMPTY].T]
        slot = int(len(taken[1][0]) < len(taken[0][0]))
        given, counts = taken[slot]
        given = given[np.argsort(-counts, kind="stable")]
        given = given[: max(20, _MOST_CELLS_PER_RELATION // len(everyone))]
        for block in blocks(len(given), max(1, _CELLS_AT_ONCE // len(everyone))):
            yield partial(score, relation, given[block], 1 - slot)


def _textless(count: int) -> np.ndarray:
    return np.broadcast_to(np.int8(TEXTLESS), count)


def _unlinked(model: Model, questions: Questions) -> np.ndarray:
    """The scores of questions whose candidates are all entities, less those of `scan_pairs`."""
    facts, scores = model.facts, scoring.graph_answers(model, questions)
    scores[facts.linked[questions.given].nonzero()] = -np.inf
    relations, position = np.unique(questions.relations, return_inverse=True)
    has_loops = (facts.by_relation[relations] @ facts.is_loop > 0)[position]
    scores[~has_loops, questions.given[~has_loops]] = -np.inf
    return scores
