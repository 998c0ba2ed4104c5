"""The roles of a table's columns, and what the ways of finding them share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading.grid import Grid
from unischema.facts.reading.names import as_numbers, clean_column
from unischema.facts.reading.vocabulary import (
    MARKED,
    TRIPLE,
    Mark,
    marks,
)

SKIP, CONTEXT = "-", "context"
_SAMPLE_ROWS = 20_000
_PREVIEW_ROWS = 8


class AmbiguousColumns(UnischemaError):
    """The columns of `source` need naming; `preview` holds its first rows."""

    def __init__(self, grid: Grid, cause: str) -> None:
        width = min(max(grid.cells.shape[1], 2), 12)
        example = ",".join([*TRIPLE, *SKIP * width][:width])
        remedy = "Mend the file" if grid.header else "Add a header"
        super().__init__(
            f"Cannot tell the columns of {grid.name}: {cause}. {remedy}, or name them in order "
            f"with --columns, such as --columns {example}."
        )
        self.source = grid.name
        self.cause = cause
        self.preview = grid.cells.head(_PREVIEW_ROWS).set_axis(distinct(grid.headings), axis=1)

    def needing_header(self, roles: Sequence[str]) -> UnischemaError:
        """The same fault, in a file that `--columns` does not apply to."""
        return UnischemaError(
            f"Cannot tell the columns of {self.source}: {self.cause}. "
            f"Give it a header such as {','.join(roles)}."
        )


@dataclass(frozen=True)
class Layout:
    roles: dict[str, int]
    """The column of each role."""
    extra: list[int]
    """Columns with a heading of the user's own."""
    why: str


def distinct(headings: list[str]) -> list[str]:
    """Headings, with the column's number added to repeats."""
    return [
        f"{heading} ({at + 1})" if heading in headings[:at] else heading
        for at, heading in enumerate(headings)
    ]


def sample_of(grid: Grid) -> pd.DataFrame:
    """A run from the top, where neighbours share names, and rows from all over the rest."""
    count = len(grid.cells)
    spread = np.linspace(0, count - 1, min(count, _SAMPLE_ROWS // 2)).astype(int)
    rows = grid.cells.iloc[np.union1d(np.arange(min(count, _SAMPLE_ROWS // 2)), spread)]
    return pd.DataFrame({at: clean_column(rows[at].str.slice(0, 500)).array for at in rows.columns})


def marked_role(cells: pd.Series) -> str | None:
    """`label`, `split` or `kind`, if that is plainly what the cells hold."""
    cells = cells[cells != ""]
    if (as_numbers(cells).abs() > 1).any() or cells.empty:
        return None
    return next(
        (role for role in MARKED if (marks(cells, role) != Mark.UNKNOWN).mean() > 0.9), None
    )
