"""The lesson's settings, and the trace of a training: its scores and vectors every few epochs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from unischema.errors import UnischemaError
from unischema.lesson.classroom import Cell, Classroom, load_classroom
from unischema.model.components.latent import Latent
from unischema.model.settings import Settings
from unischema.training.optimizers.bpr import Bpr
from unischema.training.optimizers.learner import Learner

INFERRED = 0.5
"""An empty cell counts as inferred above this scaled score."""
_CLEAR_LEAD = 0.2
"""On the same scale. Leads that come and go with the seed stay below it."""


@dataclass(frozen=True)
class Lesson:
    """What a visitor has set. The defaults suit twenty pairs, whatever suits real data."""

    seed: int = 0
    dim: int = 2
    epochs: int = 200
    step_size: float = 0.3
    penalty: float = 0.1
    edits: frozenset[Cell] = frozenset()

    @cached_property
    def classroom(self) -> Classroom:
        return load_classroom().edited(self.edits)

    def settings(self, **changes: Any) -> Settings:
        own = Settings(
            optimizer="bpr",
            dim=self.dim,
            epochs=self.epochs,
            seed=self.seed,
            threads=1,
            step_size=self.step_size,
            penalty=self.penalty,
            link_penalty=0.1,
        )
        return replace(own, **changes)

    def learner(
        self, letters: str = "F", classroom: Classroom | None = None, **changes: Any
    ) -> Bpr:
        facts = (classroom or self.classroom).facts
        return Bpr(facts, self.settings(**changes), letters, self.dim, self.seed)


@dataclass(frozen=True, eq=False)
class Trace:
    """A training on the classroom matrix, with a frame for every few epochs."""

    classroom: Classroom
    epochs: np.ndarray
    """(frames,) the epochs done, from 0."""
    scores: np.ndarray
    """(frames, rows, columns) θ."""
    relation_vectors: np.ndarray
    """(frames, columns, dim) a; empty unless the model has F."""
    pair_vectors: np.ndarray
    """(frames, rows, dim) v, likewise."""

    @cached_property
    def scaled_scores(self) -> np.ndarray:
        """θ on each column's own scale: 0 for its mean empty cell, 1 for its mean fact at the end.

        Scores compare within a column only, so this is what a picture of the matrix can shade.
        """
        observed = self.classroom.observed
        low = _column_means(self.scores, ~observed)
        span = (_column_means(self.scores, observed) - low)[-1]
        is_learnt = self.classroom.rankable & (span > 1e-3)
        return (self.scores - low) / np.where(is_learnt, span, np.inf)

    @property
    def inferred(self) -> np.ndarray:
        """bool (frames, rows, columns): empty cells that score more like a fact than not."""
        return (self.scaled_scores > INFERRED) & ~self.classroom.observed

    @property
    def losses(self) -> np.ndarray:
        """(frames,) BPR's loss over every fact and every empty cell of its column."""
        observed = self.classroom.observed
        gaps = self.scores[:, :, None] - self.scores[:, None]
        return np.logaddexp(0, -gaps[:, observed[:, None] & ~observed[None]]).mean(axis=1)

    def finds(self, cell: Cell) -> bool:
        """Whether the cell ends up clearly above every false cell of its column.

        A narrow lead is often luck, so it counts only for a cell that is inferred.
        """
        column, scaled = cell[1], self.scaled_scores[-1]
        false = ~self.classroom.true[:, column] & ~self.classroom.observed[:, column]
        least = 1e-6 if self.inferred[-1][cell] else _CLEAR_LEAD
        return bool((scaled[cell] - scaled[false, column] > least).all())


def record(classroom: Classroom, learner: Learner, frames: int = 48) -> Trace:
    """Train to the end. Frames are closer together at first, when the scores change most."""
    epochs = np.unique(np.round(np.linspace(0, 1, frames) ** 2 * learner.epochs)).astype(int)
    scores, relation_vectors, pair_vectors = [], [], []
    for start, end in zip([0, *epochs], epochs, strict=False):
        run_epochs(learner, range(start, end))
        parts = learner.parts()
        with np.errstate(all="ignore"):
            scores.append(require_sound(classroom.scores(parts)))
        for part in parts:
            if isinstance(part, Latent):
                relation_vectors.append(part.rows[classroom.columns])
                pair_vectors.append(part.vectors[classroom.rows])
    return Trace(classroom, epochs, *map(np.array, (scores, relation_vectors, pair_vectors)))


def run_epochs(learner: Learner, epochs: range) -> None:
    for epoch in epochs:
        for _ in learner.epoch(epoch):
            pass


def require_sound(scores: np.ndarray) -> np.ndarray:
    if not (np.abs(scores) < 1e6).all():
        raise UnischemaError("Training diverged. Lower the step size or raise the penalty.")
    return scores


def _column_means(scores: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return (scores * cells).sum(axis=1, keepdims=True) / np.maximum(cells.sum(axis=0), 1)
