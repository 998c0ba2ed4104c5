"""Universal schema's relatives, each started as the Train page would start it."""

from typing import Any

from unischema.lesson.film import Film, Lesson, record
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


def family_films(lesson: Lesson) -> dict[str, Film]:
    """Each of `MEMBERS`, trained for `EPOCHS`."""
    with serial_blas:  # waking its threads takes far longer than solving a 2 × 2 system
        return {member: _film(lesson, member) for member in MEMBERS}


def _film(lesson: Lesson, member: str) -> Film:
    room = lesson.room
    settings = lesson.settings(epochs=EPOCHS, repeats=1, **MEMBERS[member])
    (fit,) = plan(resolve(settings, room.facts), room.facts)
    return record(room, fit.start(room.facts, ignore), frames=14)
