"""Universal schema's relatives, each started as the Train page would start it."""

from typing import Any

from unischema.lesson.trace import Lesson, Trace, record
from unischema.progress import ignore
from unischema.threads import serial_blas
from unischema.training.defaults import resolve
from unischema.training.plan import plan

EPOCHS = 30
MEMBERS: dict[str, dict[str, Any]] = {
    "linear": {"components": "Q", "optimizer": None, "dim": 0, "shrinkage": 1.0},
    "machine": {"components": "Q", "optimizer": None, "shrinkage": 1.0},
    "sgd": {"components": "F"},
    "als": {"components": "F", "optimizer": "als", "confidence": 10.0, "shrinkage": 0.2},
    "nmf": {"components": "F", "optimizer": "nmf", "shrinkage": 1.0},
}
"""How each differs from the lesson's settings."""


def family_traces(lesson: Lesson) -> dict[str, Trace]:
    """Each of `MEMBERS`, trained for `EPOCHS`."""
    with serial_blas:  # waking its threads takes far longer than solving a 2 × 2 system
        return {member: _trace(lesson, member) for member in MEMBERS}


def _trace(lesson: Lesson, member: str) -> Trace:
    classroom = lesson.classroom
    settings = lesson.settings(epochs=EPOCHS, repeats=1, **MEMBERS[member])
    (fit,) = plan(resolve(settings, classroom.facts), classroom.facts)
    return record(classroom, fit.start(classroom.facts, ignore), frames=14)
