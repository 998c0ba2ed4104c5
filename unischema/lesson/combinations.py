"""N, F and E, alone and together, on three gaps that each need one of them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from unischema.lesson.classroom import Classroom, load_classroom
from unischema.lesson.trace import Lesson, Trace, record

CASES = {
    "N": ("Mary Beard", "educated at", "Cambridge"),
    "F": ("Richard Feynman", "educated at", "MIT"),
    "E": ("Simon Schama", "X historian at Y", "Harvard"),
}
"""For each component, a true empty cell that it finds and the other two miss."""
_REASONS = {
    "N": "Her row is mostly a professor's, so its vector all but ignores `X studied at Y`. "
    "N has a weight for that pattern alone.",
    "F": "`X graduated from Y` shares no pair with `educated at`. "
    "F links them through `X studied at Y`.",
    "E": "His row is the same as Toni Morrison's. Only E knows that he is a historian at Columbia.",
}
"""Why, on the matrix as it ships."""


@dataclass(frozen=True, eq=False)
class Combination:
    trace: Trace
    shares: dict[str, np.ndarray]
    """(rows, columns) each component's term of the final θ."""


def combination(lesson: Lesson, letters: str) -> Combination:
    """Some of N, F and E, trained as one sum."""
    classroom, learner = lesson.classroom, lesson.learner(letters)
    trace = record(classroom, learner, frames=2)
    shares = [classroom.scores([part]) for part in learner.parts()]
    return Combination(trace, dict(zip(letters, shares, strict=True)))


def reason(classroom: Classroom, case: str, found_by: Collection[str]) -> str:
    """A note on one of `CASES` that is true of this matrix and of the components that find it."""
    row, column = cell = classroom.cell(*CASES[case])
    if classroom.observed[cell]:
        return "This cell is now a fact, so there is nothing left to find."
    if np.array_equal(classroom.observed, load_classroom().observed) and set(found_by) == {case}:
        return _REASONS[case]
    linked = classroom.observed[row] & classroom.observed[classroom.observed[:, column]].any(axis=0)
    names, target = [f"`{classroom.relations[i]}`" for i in np.flatnonzero(linked)], CASES[case][1]
    if not names:
        return f"No fact of this row shares a pair with `{target}`, so N has nothing to go on."
    others = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return f"This row has {names[0]}{others}, which N links to `{target}` through a shared pair."
