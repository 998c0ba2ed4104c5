"""One step of BPR, taken by the training kernel and kept for a close look."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from unischema.lesson.classroom import Cell
from unischema.lesson.film import Lesson, run_epochs
from unischema.training.optimizers import bpr_kernel
from unischema.training.optimizers.bpr_kernel import Block, Hyperparameters
from unischema.training.optimizers.kernels import f32

EPOCHS_BEFORE = 10
"""Long enough for vectors to be seen, and short enough to leave much to learn."""


@dataclass(frozen=True, eq=False)
class OneStep:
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


def one_step(lesson: Lesson, draw: int = 0, fact: Cell | None = None) -> OneStep:
    """A step of F on `fact`, or on a random one if that is no fact. `draw` varies the chance."""
    room, learner = lesson.room, lesson.learner()
    run_epochs(learner, range(EPOCHS_BEFORE))
    random = np.random.default_rng([lesson.seed, draw])
    usable = room.observed & room.rankable
    if fact is None or not usable[fact]:
        row, column = random.choice(np.argwhere(usable)).tolist()
        fact = row, column
    sampled = int(random.choice(np.flatnonzero(~room.observed[:, fact[1]])))
    relation = room.columns[[fact[1]]].astype(np.int32)
    pairs = room.rows[[fact[0], sampled]].astype(np.int32)

    parameters = learner.parameters
    before = np.vstack([parameters.a[relation], parameters.v[pairs]])[:, : learner.dim]
    block = Block(relation, np.array([0, 1]), pairs[:1])
    bpr_kernel.run_block(block, pairs[1:], learner.table, parameters, step_of(lesson))
    after = np.vstack([parameters.a[relation], parameters.v[pairs]])[:, : learner.dim]
    return OneStep(fact, (sampled, fact[1]), before, after)


def clearest_step(lesson: Lesson) -> OneStep:
    """Of thirty draws, the one that pulls hardest. Many steps are too small to see."""
    return max((one_step(lesson, draw) for draw in range(30)), key=lambda step: step.pull)


def step_of(lesson: Lesson, share: float = 1.0, *, pointwise: bool = False) -> Hyperparameters:
    """The kernel's settings for F alone, at a `share` of the lesson's step size."""
    size = f32(lesson.step_size * share)
    return Hyperparameters(size, size, f32(lesson.penalty), f32(0), pointwise, 1)
