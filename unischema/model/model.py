"""A trained model: θ(r, t) is the sum of its parts' scores, and of a bias from `coverage`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.calibration import NO_PATTERNS, Calibration
from unischema.model.coverage import GROUPS, TEXTLESS, groups_of
from unischema.model.pairs import Pairs
from unischema.model.part import Matrix, Part, Questions, blocks, product
from unischema.model.registry import component_of
from unischema.model.settings import Settings
from unischema.model.validation import Validation
from unischema.progress import Callback, Progress

_FLOATS_PER_BLOCK = 32_000_000
_FLOATS_KEPT = 300_000_000
"""The features of the table's pairs are kept, up to this size, so that pages answer at once."""


class Features(NamedTuple):
    pairs: Pairs
    groups: np.ndarray
    matrices: list[Matrix]
    """The dense parts' features and the groups side by side, then each sparse part's."""


@dataclass(frozen=True, eq=False)
class Model:
    facts: Facts
    """All that it learnt from."""
    settings: Settings
    """With the components, optimizer, hold-out and threads that were chosen for the data."""
    parts: tuple[Part, ...]
    """A component may have several: one for each seed or optimizer."""
    graph_weights: np.ndarray | None = None
    """(parts,) what multiplies each part for the KB facts of a pair without text.

    None if the model predicts only for the pairs of its table.
    """
    calibration: Calibration | None = None
    uncorrected: Calibration | None = None
    """The calibration before any judgment corrected it."""
    why_uncalibrated: str = ""
    """A sentence, if there is no calibration."""
    validation: Validation | None = None
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`curve epoch loss held_out_map`"""
    judged: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`subject relation object label drawn score group`: the judgments that it learnt from.

    `score` is what the fact got before its judgment was learnt, or NaN if that is not known.
    """

    def components(self) -> dict[str, list[Part]]:
        """The parts of each component, by letter."""
        return {
            letter: [part for part in self.parts if component_of(part).letter == letter]
            for letter in self.settings.components or ""
        }

    @property
    def uses_graph(self) -> bool:
        return self.graph_weights is not None

    def calibrated(self, relations: np.ndarray | None = None) -> Calibration:
        """The calibration, for work that needs probabilities for some of these relations."""
        calibration = self.calibration
        asked = np.arange(len(self.facts.relations)) if relations is None else relations
        if calibration is None or (len(asked) and not calibration.covers[asked].any()):
            why = self.why_no_probability(asked)[0]
            raise UnischemaError(f"{why} Take the top by score instead of a threshold.")
        return calibration

    def why_no_probability(self, relations: np.ndarray) -> list[str]:
        """A sentence for each reason why some of these relations get scores alone."""
        if self.calibration is None:
            return [self.why_uncalibrated]
        lacking = relations[~self.calibration.covers[relations]]
        names = self.facts.relations.take(lacking[self.facts.is_kb[lacking]]).tolist()
        reasons = [NO_PATTERNS] * (len(names) < len(lacking))
        if names:
            others = f" and {len(names) - 3:,} more" * (len(names) > 3)
            reasons.append(
                f"There are no probabilities for {', '.join(map(repr, names[:3]))}{others}, whose "
                "held-out facts ranked no better than chance."
            )
        return reasons

    def changed(self, **changes: Any) -> Self:
        """A copy with other rows or another calibration, which shares the pairs' features."""
        model = replace(self, **changes)
        vars(model).update(_kept=self._kept, _origin=self.origin)
        return model

    @property
    def origin(self) -> Self:
        """The model that this one was `changed` from, or else itself."""
        return vars(self).get("_origin", self)

    @cached_property
    def bias(self) -> np.ndarray:
        """(relations, groups)"""
        if self.calibration:
            return self.calibration.bias
        return np.zeros((len(self.facts.relations), len(GROUPS)), np.float32)

    def groups(self, pairs: Pairs, relations: np.ndarray | None = None) -> np.ndarray:
        return groups_of(pairs, relations, graph=self.uses_graph)

    def weights(self, groups: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """(parts, cells) what multiplies each part's score."""
        weights = np.ones((len(self.parts), len(groups)), np.float32)
        if self.graph_weights is not None:
            in_graph = (groups >= TEXTLESS) & self.facts.is_kb[relations]
            weights[:, in_graph] = self.graph_weights[:, None]
        return weights

    def cells(self, pairs: Pairs, relations: np.ndarray) -> np.ndarray:
        """(pairs,) θ of `relations[i]` for pair i. An observed fact is no evidence for itself."""
        groups = self.groups(pairs, relations)
        scores = self.bias[relations, groups]
        for part, weights in zip(self.parts, self.weights(groups, relations), strict=True):
            if weights.any():
                scores += weights * part.cells(pairs, relations)
        return scores

    def answers(self, questions: Questions) -> np.ndarray:
        """(questions, candidates) θ of open facts."""
        scores = self.graph_answers(questions)
        asked, answered, pairs = questions.mentioned(self.facts)
        scores[asked, answered] = self.cells(pairs, questions.relations[asked])
        return scores

    def graph_answers(self, questions: Questions) -> np.ndarray:
        """`answers`, right only for the pairs that the table does not have."""
        relations = questions.relations
        shape = len(relations), len(questions.candidates)
        scores = np.broadcast_to(self.bias[relations, TEXTLESS, None], shape).copy()
        weights = self.weights(np.full(len(relations), TEXTLESS), relations)
        for part, some in zip(self.parts, weights, strict=True):
            if some.any():
                answers = part.answers(self.facts, questions)
                scores += answers if (some == 1).all() else some[:, None] * answers
        return scores

    def features(self, pairs: Pairs) -> Features:
        groups = self.groups(pairs)
        matrices = [part.features(pairs) for part in self.parts]
        one_hot = np.eye(len(GROUPS), dtype=np.float32)[groups]
        return Features(pairs, groups, _joined([*matrices, one_hot]))

    def grid(self, features: Features, relations: np.ndarray) -> np.ndarray:
        """(relations, pairs) θ. It is meant for the cells that are not observed."""
        rows, bias = [part.rows[relations] for part in self.parts], self.bias[relations]
        scores = _product([*rows, bias], features.matrices)
        if self.graph_weights is not None and (self.graph_weights != 1).any():
            kb, textless = self.facts.is_kb[relations], features.groups >= TEXTLESS
            rows = [some[kb] * w for some, w in zip(rows, self.graph_weights, strict=True)]
            scores[np.ix_(kb, textless)] = _product([*rows, bias[kb]], features.matrices)[
                :, textless
            ]
        return scores

    def in_blocks(
        self, pairs: Pairs | None = None, *, turned: bool = False
    ) -> list[tuple[int, Callable[[], Features]]]:
        """Each block's size, and how to work out its features.

        The pairs are by default those of the table, or else those that it has only when `turned`.
        """
        count = len(self.facts.turned_pairs) if turned else self.facts.n_pairs
        size = min(65_536, _FLOATS_PER_BLOCK // self._width)
        return [
            (block.stop - block.start, partial(self._block, pairs, turned, block))
            for block in blocks(count if pairs is None else len(pairs), size)
        ]

    def warm(self, watch: Callback) -> None:
        """Work out the features that are kept, so that no page has to wait for them."""
        for done, (_, load) in enumerate(self.in_blocks(), 1):
            load()
            watch(Progress("Preparing the predictions", 1.0))
            if len(self._kept) < done:
                break

    def _block(self, pairs: Pairs | None, turned: bool, block: slice) -> Features:
        if pairs is not None:
            return self.features(pairs[block])
        if (found := self._kept.get((turned, block.start))) is None:
            found = self.features(
                Pairs.of_entities(self.facts, self.facts.turned_pairs[block])
                if turned
                else Pairs.of_rows(self.facts, np.arange(block.start, block.stop))
            )
            if (block.stop + turned * self.facts.n_pairs) * self._width <= _FLOATS_KEPT:
                self._kept[turned, block.start] = found
        return found

    @cached_property
    def _width(self) -> int:
        return 1 + sum(part.rows.shape[1] for part in self.parts if not sparse.issparse(part.rows))

    @cached_property
    def _kept(self) -> dict[tuple[bool, int], Features]:
        return {}


def _joined(matrices: list[Matrix]) -> list[Matrix]:
    dense = np.hstack([matrix for matrix in matrices if not sparse.issparse(matrix)])
    return [dense, *(matrix for matrix in matrices if sparse.issparse(matrix))]


def _product(rows: list[Matrix], features: list[Matrix]) -> np.ndarray:
    scores, *others = map(product, _joined(rows), features)
    for some in others:
        scores += some
    return scores
