"""A table of text as every format gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from unischema.facts.reading import limits
from unischema.facts.reading.encoding import CodePage
from unischema.facts.reading.headers import TOP_ROWS, Row, locate, n_filled
from unischema.facts.reading.names import clean_column
from unischema.facts.reading.options import Options
from unischema.facts.reading.vocabulary import ERROR_VALUES

Skip = tuple[int, str, str]
"""A line number, the reason for skipping it, and its text."""

TITLE, HEADER_AGAIN, TOTAL = "a title above the table", "the header again", "a row of totals"
NUMBERING = "the numbers of the columns"
HARMLESS = TITLE, HEADER_AGAIN, TOTAL, NUMBERING
"""The reasons for skipping a row that was never meant as data."""
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
_NUMBERED = re.compile(r"(?i)^(v|x|_c|col|column|field|var)[ _]?")
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class Grid:
    """Raw cells. The columns are numbered from 0, and the index holds line numbers."""

    name: str
    format: str
    cells: pd.DataFrame
    header: list[str] | None
    skipped: list[Skip] = field(default_factory=list)
    keyed: bool = False
    """The format itself names the columns, so no row can be a header."""
    code_page: CodePage | None = None

    @classmethod
    def of_cells(cls, name: str, format: str, cells: pd.DataFrame, options: Options) -> Self:
        """From rows that may begin with titles and a header."""
        rows = cells.head(TOP_ROWS).to_numpy().tolist()
        start, has_header = locate(rows, options)
        header = rows[start] if has_header else None
        above = titles(rows[:start], cells.index[:start].tolist())
        return cls(name, format, cells.iloc[start + has_header :], header, above)

    @property
    def headings(self) -> list[str]:
        """A different name for each column, to show to the user."""
        given = self.header or [""] * self.cells.shape[1]
        names = [" ".join(name.split()) or f"column {at + 1}" for at, name in enumerate(given)]
        return [
            f"{name} ({at + 1})" if name in names[:at] else name for at, name in enumerate(names)
        ]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Clean rows: a run from the top, where neighbours share names, and some from all over."""
        count = min(len(self.cells), _SAMPLE_ROWS)
        spread = np.linspace(0, len(self.cells) - 1, count).astype(int)
        rows = self.cells.iloc[np.union1d(np.arange(count), spread)].reset_index(drop=True)
        rows = pd.DataFrame({at: clean_column(cells.str[:500]) for at, cells in rows.items()})
        return rows.mask(rows.isin(ERROR_VALUES), "")

    def headed(self) -> Self:
        """With the first row as its header."""
        header = self.cells.iloc[0].tolist()
        return replace(self, cells=self.cells.iloc[1:], header=header).tidied()

    def tidied(self) -> Self:
        """Without empty rows and nameless empty columns, and without the `HARMLESS` rows."""
        filled = [(cells != "").to_numpy() for _, cells in self.cells.items()]
        named = [bool(cell.strip()) for cell in self.header or [""] * len(filled)]
        kept = [column for column, used in enumerate(filled) if named[column] or used.any()]
        rows = np.any(filled, axis=0) if filled else np.zeros(len(self.cells), bool)
        cells = self.cells[kept].set_axis(range(len(kept)), axis="columns")
        header = self.header and [self.header[column] for column in kept]
        grid = replace(self, cells=cells if rows.all() else cells[rows], header=header)
        if header:  # files were joined
            repeats = np.flatnonzero(grid.cells[0] == header[0])
            same = (grid.cells.iloc[repeats] == header).all(axis="columns").to_numpy()
            grid = grid._without(repeats[same], HEADER_AGAIN)
        return grid._without_numbering()._without_total() if len(grid.cells) > 1 else grid

    def _without_numbering(self) -> Self:
        """pandas writes `0,1,2` above a table without headings, and R writes `V1,V2,V3`."""
        first, second = (row.tolist() for row in self.cells.head(2).to_numpy())
        has_index = not first[0]
        numbers = [_NUMBERED.sub("", cell) for cell in first[has_index:]]
        counts = ([str(at + origin) for at in range(len(numbers))] for origin in (0, 1))
        could_be_ids = all(map(str.isdecimal, [*first, *second]))
        if self.header or len(numbers) < 2 or numbers not in counts or could_be_ids:
            return self
        grid = self._without(np.array([0]), NUMBERING)
        cells = grid.cells.iloc[:, int(has_index) :]
        return replace(grid, cells=cells.set_axis(range(cells.shape[1]), axis="columns"))

    def _without_total(self) -> Self:
        first, *others = (cell.strip() for cell in self.cells.iloc[-1])
        has_words = any(map(str.isalpha, "".join(others)))
        if _TOTAL.fullmatch(first) and len(others) > 1 and not all(others) and not has_words:
            return self._without(np.array([len(self.cells) - 1]), TOTAL)
        return self

    def _without(self, rows: np.ndarray, reason: str) -> Self:
        if not len(rows):
            return self
        cells = self.cells.iloc[np.delete(np.arange(len(self.cells)), rows)]
        return replace(self, cells=cells, skipped=self.skipped + self.skips(rows, reason))

    def skips(self, rows: np.ndarray, reason: str) -> list[Skip]:
        """The rows at a mask or at positions, unless they hold nothing but spaces."""
        cells = self.cells.iloc[rows]
        texts = map("\t".join, zip(*(cells[at].tolist() for at in cells.columns), strict=True))
        numbered = zip(cells.index, texts, strict=True)
        return [(line, reason, text) for line, text in numbered if text.strip()]


def cells_of(rows: Sequence[Row], lines: Sequence[int], name: str) -> pd.DataFrame:
    """Rows of any lengths, filled up with empty cells."""
    limits.check_shape(len(rows), max(map(len, rows), default=0), name)
    return pd.DataFrame(rows, index=np.asarray(lines, np.int64), dtype="str").fillna("")


def titles(rows: Sequence[Row], lines: Sequence[int]) -> list[Skip]:
    numbered = zip(lines, rows, strict=False)
    return [(line, TITLE, "\t".join(row).strip()) for line, row in numbered if n_filled(row)]
