"""A model's scores: θ(r, t) is the sum of its parts' scores, and of a bias from `coverage`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unischema.model.coverage import GROUPS, TEXTLESS, groups_of
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import Matrix, Part, Questions, blocks, product
from unischema.model.registry import component_of
from unischema.progress import Callback, Progress
from unischema.threads import in_order

_FLOATS_PER_BLOCK, _MOST_PAIRS_PER_BLOCK = 32_000_000, 65_536
_FLOATS_KEPT = 300_000_000
"""The features of the table's pairs are cached up to this size, so that pages answer at once."""


class Features(NamedTuple):
    pairs: Pairs
    groups: np.ndarray
    matrices: list[Matrix]
    """The dense parts' features and the groups side by side, then each sparse part's."""


def parts_by_component(model: Model) -> dict[str, list[Part]]:
    return {
        letter: [part for part in model.parts if component_of(part).letter == letter]
        for letter in model.settings.components or ""
    }


def bias(model: Model) -> np.ndarray:
    """(relations, groups)"""
    if model.calibration:
        return model.calibration.bias
    return np.zeros((len(model.facts.relations), len(GROUPS)), np.float32)


def groups(model: Model, pairs: Pairs, relations: np.ndarray | None = None) -> np.ndarray:
    return groups_of(pairs, relations, graph=model.uses_graph)


def weights(model: Model, groups: np.ndarray, relations: np.ndarray) -> np.ndarray:
    """(parts, cells) what multiplies each part's score."""
    factors = np.ones((len(model.parts), len(groups)), np.float32)
    if model.graph_weights is not None:
        in_graph = (groups >= TEXTLESS) & model.facts.is_kb[relations]
        factors[:, in_graph] = model.graph_weights[:, None]
    return factors


def cells(model: Model, pairs: Pairs, relations: np.ndarray) -> np.ndarray:
    """(pairs,) θ of `relations[i]` for pair i. An observed fact is no evidence for itself."""
    in_groups = groups(model, pairs, relations)
    scores = bias(model)[relations, in_groups]
    for part, factors in zip(model.parts, weights(model, in_groups, relations), strict=True):
        if factors.any():
            scores += factors * part.cells(pairs, relations)
    return scores


def answers(model: Model, questions: Questions) -> np.ndarray:
    """(questions, candidates) θ of open facts."""
    scores = graph_answers(model, questions)
    asked, answered, pairs = questions.mentioned(model.facts)
    scores[asked, answered] = cells(model, pairs, questions.relations[asked])
    return scores


def graph_answers(model: Model, questions: Questions) -> np.ndarray:
    """`answers`, right only for the pairs that the table does not have."""
    relations = questions.relations
    shape = len(relations), len(questions.candidates)
    scores = np.broadcast_to(bias(model)[relations, TEXTLESS, None], shape).copy()
    textless = np.full(len(relations), TEXTLESS)
    for part, factors in zip(model.parts, weights(model, textless, relations), strict=True):
        if factors.any():
            some = part.answers(model.facts, questions)
            scores += some if (factors == 1).all() else factors[:, None] * some
    return scores


def features(model: Model, pairs: Pairs) -> Features:
    in_groups = groups(model, pairs)
    matrices = [part.features(pairs) for part in model.parts]
    one_hot = np.eye(len(GROUPS), dtype=np.float32)[in_groups]
    return Features(pairs, in_groups, _joined([*matrices, one_hot]))


def grid(model: Model, features: Features, relations: np.ndarray) -> np.ndarray:
    """(relations, pairs) θ. It is meant for the cells that are not observed."""
    rows, biases = [part.rows[relations] for part in model.parts], bias(model)[relations]
    scores = _product([*rows, biases], features.matrices)
    if model.graph_weights is not None and (model.graph_weights != 1).any():
        kb, textless = model.facts.is_kb[relations], features.groups >= TEXTLESS
        rows = [some[kb] * w for some, w in zip(rows, model.graph_weights, strict=True)]
        in_graph = _product([*rows, biases[kb]], features.matrices)
        scores[np.ix_(kb, textless)] = in_graph[:, textless]
    return scores


def feature_blocks(
    model: Model, pairs: Pairs | None = None, *, turned: bool = False
) -> Iterator[Features]:
    """The features of some pairs, a block at a time, computed on every core.

    The pairs are by default those of the table, or else those that it has only when `turned`.
    """
    facts, cache, width = model.facts, _cache(model), _width(model)

    def of_block(block: slice) -> Features:
        if pairs is not None:
            return features(model, pairs[block])
        if (found := cache.get((turned, block.start))) is None:
            found = features(
                model,
                Pairs.of_entities(facts, facts.turned_pairs[block])
                if turned
                else Pairs.of_rows(facts, np.arange(block.start, block.stop)),
            )
            if (block.stop + turned * facts.n_pairs) * width <= _FLOATS_KEPT:
                cache[turned, block.start] = found
        return found

    count = len(pairs) if pairs is not None else len(facts.turned_pairs if turned else facts.pairs)
    return in_order(of_block, blocks(count, min(_MOST_PAIRS_PER_BLOCK, _FLOATS_PER_BLOCK // width)))


def warm(model: Model, watch: Callback) -> None:
    """Fill the cache of features, so that no page has to wait for them."""
    for done, _ in enumerate(feature_blocks(model), 1):
        watch(Progress("Preparing the predictions", 1.0))
        if len(_cache(model)) < done:
            break


def corrected(model: Model, **changes: Any) -> Model:
    """A copy with other rows or another calibration, which shares the cache of features."""
    copy = replace(model, **changes)
    vars(copy)["_origin"] = origin(model)
    return copy


def origin(model: Model) -> Model:
    """The model that this one was `corrected` from, or else itself."""
    return vars(model).get("_origin", model)


def _cache(model: Model) -> dict[tuple[bool, int], Features]:
    return vars(origin(model)).setdefault("_features", {})


def _width(model: Model) -> int:
    return 1 + sum(part.rows.shape[1] for part in model.parts if not sparse.issparse(part.rows))


def _joined(matrices: list[Matrix]) -> list[Matrix]:
    dense = np.hstack([matrix for matrix in matrices if not sparse.issparse(matrix)])
    return [dense, *(matrix for matrix in matrices if sparse.issparse(matrix))]


def _product(rows: list[Matrix], features: list[Matrix]) -> np.ndarray:
    scores, *others = map(product, _joined(rows), features, strict=True)
    for some in others:
        scores += some
    return scores
