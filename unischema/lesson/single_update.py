"""One step of BPR, taken by the training kernel and kept for a close look."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from unischema.lesson.classroom import Cell
from unischema.lesson.trace import Lesson, run_epochs
from unischema.training.optimizers import bpr_kernel
from unischema.training.optimizers.bpr_kernel import Block, Hyperparameters
from unischema.training.optimizers.kernels import f32

EPOCHS_BEFORE = 10
"""Long enough for vectors to be seen, and short enough to leave much to learn."""


@dataclass(frozen=True, eq=False)
class Update:
    fact: Cell
    sampled: Cell
    """An empty cell of the same column."""
    before: np.ndarray
    """(3, dim): the relation's vector a, the fact's pair v⁺ and the sampled pair v⁻."""
    after: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """(2, 2): θ⁺ and θ⁻, before and after."""
        return np.array([vectors[1:] @ vectors[0] for vectors in (self.before, self.after)])

    @property
    def pull(self) -> float:
        """σ(θ⁻ − θ⁺), the factor in every gradient: near 0 once the order is right."""
        high, low = self.scores[0]
        return float(expit(low - high))


def single_update(lesson: Lesson, draw: int = 0, fact: Cell | None = None) -> Update:
    """A step of F on `fact`, or on a random one if that is no fact. `draw` seeds the sampling."""
    classroom, learner = lesson.classroom, lesson.learner()
    run_epochs(learner, range(EPOCHS_BEFORE))
    random = np.random.default_rng([lesson.seed, draw])
    usable = classroom.observed & classroom.rankable
    if fact is None or not usable[fact]:
        cells = np.argwhere(usable)
        row, column = cells[random.integers(len(cells))].tolist()
        fact = row, column
    sampled = int(random.choice(np.flatnonzero(~classroom.observed[:, fact[1]])))
    relation = classroom.columns[[fact[1]]].astype(np.int32)
    pairs = classroom.rows[[fact[0], sampled]].astype(np.int32)

    parameters = learner.parameters
    before = np.vstack([parameters.a[relation], parameters.v[pairs]])[:, : learner.dim]
    block = Block(relation, np.array([0, 1]), pairs[:1])
    bpr_kernel.run_block(block, pairs[1:], learner.table, parameters, kernel_settings(lesson))
    after = np.vstack([parameters.a[relation], parameters.v[pairs]])[:, : learner.dim]
    return Update(fact, (sampled, fact[1]), before, after)


def clearest_update(lesson: Lesson) -> Update:
    """Of thirty draws, the one with the largest gradient. Many updates are too small to see."""
    return max((single_update(lesson, draw) for draw in range(30)), key=lambda step: step.pull)


def kernel_settings(
    lesson: Lesson, share: float = 1.0, *, pointwise: bool = False
) -> Hyperparameters:
    """The kernel's settings for F alone, at a `share` of the lesson's step size."""
    size = f32(lesson.step_size * share)
    return Hyperparameters(size, size, f32(lesson.penalty), f32(0), pointwise, 1)
