"""Why the paper ranks: the likelihood of true facts alone is highest when everything is true."""

from collections.abc import Iterator

import numpy as np

from unischema.lesson.single_update import kernel_settings
from unischema.lesson.trace import Lesson, Trace, record
from unischema.model.part import Part
from unischema.training.optimizers import bpr_kernel
from unischema.training.optimizers.bpr import Bpr
from unischema.training.optimizers.learner import Learner


def likelihood_trace(lesson: Lesson, negatives: int | None) -> Trace:
    """F fitted by likelihood, with this many empty cells per fact taken as false; by BPR if None.

    All start from the same small positive vectors. They stand in for the bias that F lacks, without
    which cells of unconnected rows and columns would keep whichever sign chance gave them.
    """
    changes = {"optimizer": "logistic", "negatives": negatives} if negatives else {}
    learner = lesson.learner("F", None, **changes)
    for vectors in (learner.parameters.a, learner.parameters.v):
        np.abs(vectors, out=vectors)
    return record(lesson.classroom, _FactsOnly(lesson, learner) if negatives == 0 else learner, 40)


def called_true(trace: Trace) -> np.ndarray:
    """bool (frames, rows, columns): the empty cells with σ(θ) above a half."""
    return (trace.scores > 0) & ~trace.classroom.observed


class _FactsOnly(Learner):
    """Likelihood with no negatives. The kernel needs one per fact, so it gets a zero vector."""

    def __init__(self, lesson: Lesson, learner: Bpr) -> None:
        self.lesson, self.learner, self.epochs = lesson, learner, learner.epochs
        ((self.block,),) = learner.blocks
        v = learner.parameters.v
        self.blanks = len(v) + np.arange(len(self.block.pairs), dtype=np.int32)
        padding = np.zeros((len(self.blanks), v.shape[1]), np.float32)
        learner.parameters = learner.parameters._replace(v=np.vstack([v, padding]))

    def epoch(self, index: int) -> Iterator[float]:
        parameters = self.learner.parameters
        parameters.v[self.blanks] = 0
        step = kernel_settings(self.lesson, 1 - index / self.epochs, pointwise=True)
        loss, counted = bpr_kernel.run_block(
            self.block, self.blanks, self.learner.table, parameters, step
        )
        yield loss / max(counted, 1)

    def parts(self) -> list[Part]:
        return self.learner.parts()
