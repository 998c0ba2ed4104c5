"""A trained model: θ(r, t) is the sum of its parts' scores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.model.pairs import Pairs
from unischema.model.part import Matrix, Part, Questions, blocks, product
from unischema.model.registry import letter_of
from unischema.model.settings import Settings
from unischema.model.validation import Validation
from unischema.progress import Progress, Watcher

Features = list[Matrix]
"""The dense parts' features side by side, then each sparse part's."""
Load = Callable[[], tuple[Pairs, Features]]

_FLOATS_PER_BLOCK = 32_000_000
_FLOATS_KEPT = 300_000_000
"""The features of the table's pairs are kept, up to this size, so that pages answer at once."""


@dataclass(frozen=True, eq=False)
class Model:
    facts: Facts
    """All that it learnt from."""
    settings: Settings
    """With the components, optimizer, hold-out and threads that were chosen for the data."""
    parts: tuple[Part, ...]
    """A component may have several: one for each seed or optimizer."""
    calibration: Calibration | None = None
    """None if nothing was held out, or too little."""
    validation: Validation | None = None
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`curve epoch loss held_out_map`"""
    judged: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`subject relation object label`: the judgments that it learnt from."""

    def components(self) -> dict[str, list[Part]]:
        """The parts of each component, by letter."""
        return {
            letter: [part for part in self.parts if letter_of(part) == letter]
            for letter in self.settings.components or ""
        }

    def calibrated(self) -> Calibration:
        """The calibration, for work that cannot do without it."""
        if self.calibration is None:
            raise UnischemaError(
                f"{self.why_uncalibrated} Take the top by score instead of a threshold."
            )
        return self.calibration

    @property
    def why_uncalibrated(self) -> str:
        cause = (
            "too few facts could be held out" if self.settings.holdout else "nothing was held out"
        )
        return f"This model gives scores but no probabilities, because {cause}."

    def cells(self, pairs: Pairs, relations: np.ndarray) -> np.ndarray:
        """(pairs,) θ of `relations[i]` for pair i. An observed fact is no evidence for itself."""
        return np.sum([part.cells(pairs, relations) for part in self.parts], axis=0)

    def answers(self, questions: Questions) -> np.ndarray:
        """(questions, candidates) θ of open facts."""
        scores = self.parts[0].answers(self.facts, questions)
        for part in self.parts[1:]:
            scores += part.answers(self.facts, questions)
        return scores

    def features(self, pairs: Pairs) -> Features:
        return self._joined([part.features(pairs) for part in self.parts])

    def grid(self, features: Features, relations: np.ndarray) -> np.ndarray:
        """(relations, pairs) θ. It is meant for the cells that are not observed."""
        scores = product(self._rows[0][relations], features[0])
        for rows, some in zip(self._rows[1:], features[1:], strict=True):
            scores += product(rows[relations], some)
        return scores

    def in_blocks(self, pairs: Pairs | None = None) -> list[tuple[int, Load]]:
        """Some pairs, by default all of the table: each block's size, and how to work it out."""
        size = min(65_536, _FLOATS_PER_BLOCK // self._width)
        return [
            (block.stop - block.start, partial(self._block, pairs, block))
            for block in blocks(self.facts.n_pairs if pairs is None else len(pairs), size)
        ]

    def warm(self, watch: Watcher) -> None:
        """Work out the features that are kept, so that no page has to wait for them."""
        for done, (_, load) in enumerate(self.in_blocks(), 1):
            load()
            watch(Progress("Preparing the predictions", 1.0))
            if len(self._kept) < done:
                break

    def _block(self, pairs: Pairs | None, block: slice) -> tuple[Pairs, Features]:
        if pairs is not None:
            return pairs[block], self.features(pairs[block])
        if (found := self._kept.get(block.start)) is None:
            some = Pairs.of_rows(self.facts, np.arange(block.start, block.stop))
            found = some, self.features(some)
            if block.stop * self._width <= _FLOATS_KEPT:
                self._kept[block.start] = found
        return found

    @cached_property
    def _width(self) -> int:
        return max(1, sum(rows.shape[1] for rows in self._rows if not sparse.issparse(rows)))

    @cached_property
    def _kept(self) -> dict[int, tuple[Pairs, Features]]:
        return {}

    @cached_property
    def _rows(self) -> Features:
        return self._joined([part.rows for part in self.parts])

    @staticmethod
    def _joined(matrices: list[Matrix]) -> Features:
        dense = [matrix for matrix in matrices if not sparse.issparse(matrix)]
        joined = [np.hstack(dense)] if len(dense) > 1 else dense
        return joined + [matrix for matrix in matrices if sparse.issparse(matrix)]
