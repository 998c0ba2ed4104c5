"""A table of text as every format gives it, and where its header and first row are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from unischema.facts.reading import limits
from unischema.facts.reading.vocabulary import TRIPLE, heading_key, role_of

Row = Sequence[str]
Skip = tuple[int, str, str]
"""A line number, the reason for skipping it, and its text."""

TOP_ROWS = 200
"""How many rows are looked at to find the header, the separator and the width."""
TITLE, HEADER_AGAIN, TOTAL = "a title above the table", "the header again", "a row of totals"
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
_MAX_TITLE_ROWS = 50


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a table beforehand."""

    headings: frozenset[str] = frozenset()
    """Keys (`heading_key`) of which any one marks the header."""
    prose: bool = False
    """Cells may hold paragraphs."""


@dataclass(frozen=True)
class Grid:
    """Raw cells. The columns are numbered from 0, and the index holds line numbers."""

    name: str
    format: str
    cells: pd.DataFrame
    header: list[str] | None
    skipped: list[Skip] = field(default_factory=list)

    @classmethod
    def from_rows(
        cls, name: str, format: str, rows: Sequence[Row], lines: Sequence[int], hints: Hints
    ) -> Self:
        """From rows that may begin with titles and a header."""
        start, has_header = locate(rows[:TOP_ROWS], hints)
        body = start + has_header
        width = max(map(len, rows[start:]), default=0)
        limits.check_shape(len(rows), width, name)
        header = padded(rows[start], width) if has_header else None
        cells = frame_of(rows[body:], lines[body:], width)
        return cls(name, format, cells, header, titles(rows[:start], lines))

    @property
    def headings(self) -> list[str]:
        """A name for each column, to show to the user."""
        return [
            (self.header[column].strip() if self.header else "") or f"column {column + 1}"
            for column in range(self.cells.shape[1])
        ]

    def tidied(self) -> Self:
        """Without empty rows, nameless empty columns and repeats of the header."""
        filled = {column: (cells != "").to_numpy() for column, cells in self.cells.items()}
        named = [bool(cell.strip()) for cell in self.header or [""] * len(filled)]
        kept = [
            column for column, used in enumerate(filled.values()) if named[column] or used.any()
        ]
        rows = np.zeros(len(self.cells), bool)
        for used in filled.values():
            rows |= used
        cells = self.cells[kept].set_axis(range(len(kept)), axis="columns")
        header = self.header and [self.header[column] for column in kept]
        grid = replace(self, cells=cells if rows.all() else cells[rows], header=header)
        return grid._without_repeated_header()._without_total()

    def _without_repeated_header(self) -> Self:
        """As where files were joined."""
        repeats = np.full(len(self.cells), bool(self.header))
        for column, heading in enumerate(self.header or ()):
            if repeats.any():
                repeats &= (self.cells[column] == heading).to_numpy()
        return self._without(repeats, HEADER_AGAIN) if repeats.any() else self

    def _without_total(self) -> Self:
        if len(self.cells) < 2 or self.cells.shape[1] < 3:
            return self
        first, *others = (cell.strip() for cell in self.cells.iloc[-1])
        if (
            _TOTAL.fullmatch(first)
            and not all(others)
            and not any(map(str.isalpha, "".join(others)))
        ):
            return self._without(np.arange(len(self.cells)) == len(self.cells) - 1, TOTAL)
        return self

    def _without(self, rows: np.ndarray, reason: str) -> Self:
        return replace(
            self, cells=self.cells[~rows], skipped=self.skipped + self.skips(rows, reason)
        )

    def skips(self, rows: np.ndarray, reason: str) -> list[Skip]:
        """The rows at a mask or at positions, unless they hold nothing but spaces."""
        cells = self.cells.iloc[rows]
        texts = map("\t".join, zip(*(cells[at].tolist() for at in cells.columns), strict=True))
        return [
            (line, reason, text)
            for line, text in zip(cells.index, texts, strict=True)
            if text.strip()
        ]


def frame_of(rows: Sequence[Row], lines: Sequence[int], width: int) -> pd.DataFrame:
    columns = {
        column: pd.array([row[column] if column < len(row) else "" for row in rows], dtype="str")
        for column in range(width)
    }
    return pd.DataFrame(columns, index=np.asarray(lines, np.int64))


def padded(row: Row, width: int) -> list[str]:
    return [*row[:width], *[""] * (width - len(row))]


def titles(rows: Sequence[Row], lines: Sequence[int]) -> list[Skip]:
    return [
        (line, TITLE, "\t".join(row).strip())
        for line, row in zip(lines, rows, strict=False)
        if n_filled(row)
    ]


def n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def usual_width(widths: Sequence[int]) -> int:
    """The commonest number of cells. Titles have no vote, and a tie goes to a triple."""
    votes = Counter(width for width in widths if width > 1)
    return max(votes, key=lambda width: (votes[width], -abs(width - 3)), default=1)


def locate(rows: Sequence[Row], hints: Hints) -> tuple[int, bool]:
    """The position of the table's first row, below any titles, and whether it is a header."""
    filled = [n_filled(row) for row in rows]
    width = usual_width(filled)
    start = next((at for at, count in enumerate(filled) if count >= min(width, 2)), 0)
    for at in range(start, min(len(rows) - 1, _MAX_TITLE_ROWS)):
        if filled[at] >= width:
            break
        if filled[at] and (not filled[at + 1] or rows[at][0].startswith("# ")):
            start = next((below for below in range(at + 1, len(rows)) if filled[below] > 1), start)
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        # Several full rows may be facts, which a header below them must not turn into titles.
        above = sum(n_filled(one) >= width and one[0][:1] != "#" for one in rows[:at])
        if at > start and above > (1 if filled[at - 1] else 3):
            continue
        expected = hints.headings & {heading_key(cell) for cell in row}
        if expected and at <= start and (filled[at] > 1 or width == 1 or hints.prose):
            return at, True
        if _is_header(row, [*rows[:at], *rows[at + 1 :]], first=at <= start):
            return at, True
    return start, False


def names_a_triple(row: Row, shortest: int = 3) -> bool:
    """Whether a row has headings, of at least this length, for subject, relation and object."""
    roles = _roles(row, shortest)
    return {"subject", "object"} <= roles and bool(roles & {"relation", "pattern"})


def _roles(row: Row, shortest: int) -> set[str]:
    cells = (cell for cell in row if len(heading_key(cell)) >= shortest)
    return {found[0] for found in map(role_of, cells) if found}


def _is_header(row: Row, rest: Sequence[Row], first: bool) -> bool:
    """Names such as `head` and `e1` also occur in facts, but a heading does not recur."""
    if names_a_triple(row):
        return True
    short = names_a_triple(row, shortest=1)
    if not (first or short) or n_filled(row) < 2:
        return False
    others = [other for other in rest if other != row]
    for at, cell in enumerate(row):
        if cell.strip() and any(at < len(other) and other[at] == cell for other in others):
            return False
    plain = any(heading_key(cell) in ("relation", "predicate") for cell in row)
    in_place = heading_key(row[0]) == "subject" or heading_key(row[-1]) == "object"
    plain |= in_place and len(row) > 2 and bool(others)
    words = [cell for cell in row if heading_key(cell) not in ("", "type")]
    shortest = 1 if all(map(role_of, words)) else 3
    return short or plain or len(_roles(row, shortest) & {*TRIPLE, "pattern"}) > 1
