"""N, F and E, alone and together, on three gaps that each need one of them."""

from dataclasses import dataclass

import numpy as np

from unischema.lesson.film import Film, Lesson, record

CASES = {
    "N": ("Mary Beard", "educated at", "Cambridge"),
    "F": ("Richard Feynman", "educated at", "MIT"),
    "E": ("Simon Schama", "X historian at Y", "Harvard"),
}
"""For each component, a true empty cell that it finds and the other two miss."""


@dataclass(frozen=True, eq=False)
class Combination:
    film: Film
    shares: dict[str, np.ndarray]
    """(rows, columns) each component's term of the final θ."""


def combination(lesson: Lesson, letters: str) -> Combination:
    """Some of N, F and E, trained as one sum."""
    room, learner = lesson.room, lesson.learner(letters)
    film = record(room, learner, frames=2)
    shares = [room.scores([part]) for part in learner.parts()]
    return Combination(film, dict(zip(letters, shares, strict=True)))
