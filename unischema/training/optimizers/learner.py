"""What the training loop asks of an optimizer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from unischema.model.part import Part


class Learner(ABC):
    """Fits one or more parts to the facts that it was made with."""

    epochs: int
    """The length of its schedule. Training may stop before the end."""

    @abstractmethod
    def epoch(self, index: int) -> Iterator[float]:
        """Run one epoch in slices short enough to cancel, yielding the mean loss so far."""

    @abstractmethod
    def parts(self) -> list[Part]:
        """The current state. It may share memory with the learner."""

    def has_diverged(self, loss: float) -> bool:
        """Whether a last loss, though finite, shows that nothing was learnt."""
        return False


def random_vectors(random: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    """Uniform float32 values with standard deviation `size`."""
    values = random.random(shape, np.float32)
    values -= np.float32(0.5)
    values *= np.float32(size * 12**0.5)
    return values
