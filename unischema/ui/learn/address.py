"""The lesson's whole state, as it stands in the URL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from unischema.lesson.classroom import Cell, load_classroom
from unischema.lesson.trace import Lesson
from unischema.ui.learn.steps import STEPS


@dataclass(frozen=True)
class Option:
    default: object
    choices: tuple[object, ...] = ()
    pattern: str = ""
    """What else it may be."""

    def takes(self, text: str) -> bool:
        return text in map(str, self.choices) or bool(text and re.fullmatch(self.pattern, text))


_CELL, _SHARE = r"[0-9]{1,2}\.[0-9]", r"0(\.[0-9]{1,2})?"
OPTIONS = {
    "step": Option("1", tuple(STEPS)),
    "seed": Option(Lesson.seed, pattern="[0-9]{1,6}"),
    "dim": Option(Lesson.dim, (1, 2, 3, 4, 6, 8)),
    "epochs": Option(Lesson.epochs, (10, 30, 100, 200, 1000)),
    "step_size": Option(Lesson.step_size, (0.01, 0.03, 0.1, 0.3, 1)),
    "penalty": Option(Lesson.penalty, (0, 0.01, 0.03, 0.1, 0.3)),
    "edits": Option("", pattern=rf"{_CELL}(_{_CELL})*"),
    "cell": Option("", pattern=_CELL),
    "truth": Option(0, (0, 1)),
    "draw": Option(0, pattern="[0-9]{1,6}"),
    "negatives": Option(0, (0, 1, 3, 10, "bpr")),
    "components": Option("N", pattern="N?F?E?"),
    "similarity": Option(0.5, (1,), _SHARE),
    "measure": Option("raw", ("raw", "recorded", "calibrated")),
    "threshold": Option(0.5, pattern=_SHARE),
    "member": Option("sgd", ("linear", "machine", "sgd", "als", "nmf")),
}
"""Cells are written `row.column`, from 0."""


@dataclass(frozen=True)
class Address:
    values: dict[str, str]
    """Every option, valid."""
    ignored: list[str]
    """The options that the URL gave a value that they cannot take."""

    @property
    def query(self) -> dict[str, str]:
        """What differs from the defaults."""
        return {k: text for k, text in self.values.items() if text != str(OPTIONS[k].default)}

    @property
    def cell(self) -> Cell | None:
        return next(iter(_cells(self.values["cell"])), None)

    @property
    def lesson(self) -> Lesson:
        values = self.values
        return Lesson(
            seed=int(values["seed"]),
            dim=int(values["dim"]),
            epochs=int(values["epochs"]),
            step_size=float(values["step_size"]),
            penalty=float(values["penalty"]),
            edits=_cells(values["edits"]),
        )


def read_address(query: Mapping[str, object]) -> Address:
    values, ignored = {}, []
    for name, option in OPTIONS.items():
        values[name] = default = str(option.default)
        text = str(query.get(name, default))
        if option.takes(text) and (name not in ("edits", "cell") or _are_in_matrix(text)):
            values[name] = text
        elif text != default:
            ignored.append(name)
    return Address(values, ignored)


def _cells(text: str) -> frozenset[Cell]:
    return frozenset((int(row), int(column)) for row, column in re.findall(r"(\d+)\.(\d+)", text))


def _are_in_matrix(text: str) -> bool:
    rows, columns = load_classroom().observed.shape
    return all(row < rows and column < columns for row, column in _cells(text))
