"""What the training loop asks of an optimizer.

A component's registry entry names its trainer: a module of this package with the function
`fits(components, settings, facts, seed) -> list[Fit]`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from unischema.facts.table import Facts
from unischema.model.part import Part
from unischema.progress import Callback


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


@dataclass(frozen=True)
class Fit:
    """One learner's job. Fits with one name differ in their seed, and are averaged."""

    name: str
    """The letters of its components, then any words that tell it from their other fits."""
    seed: int
    weight: float
    """Its default weight in the sum."""
    cost: float
    """Roughly the microseconds that it takes for each fact."""
    memory: float
    """Roughly the bytes that it needs."""
    start: Callable[[Facts, Callback], Learner]
    tunable: dict[str, float | None] = field(default_factory=dict)
    """The settings that affect it, with their values, for a search to vary."""
    in_graph: bool = False
    """Whether it also scores the KB facts of pairs without text."""


def random_vectors(random: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    """Uniform float32 values with standard deviation `size`."""
    values = random.random(shape, np.float32)
    values -= np.float32(0.5)
    values *= np.float32(size * 12**0.5)
    return values
