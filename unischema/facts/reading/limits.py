"""The most that the reader takes. Each limit is checked before the memory for it is taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from unischema.errors import UnischemaError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: int, name: str) -> None:
        if amount > self.most:
            raise UnischemaError(
                f"{name} is over the limit of {self.most:,} {self.unit}. {self.remedy}."
            )


FILE_BYTES = Limit(2_000_000_000, "bytes in a file", "Drop unused columns, or split it")
UNPACKED_BYTES = Limit(2_000_000_000, "bytes when unpacked", "Drop unused columns, or split it")
MEMBERS = Limit(100_000, "files in an archive", "Join them into fewer files")
ROWS = Limit(30_000_000, "rows of facts", "Load a part of the data")
COLUMNS = Limit(1_000, "columns", "Give one fact per row, and drop unused columns")
CELLS = Limit(300_000_000, "cells in a table", "Drop unused columns")
SHEET_CELLS = Limit(50_000_000, "cells in a sheet", "Clear stray cells, or save it as CSV")
NAME_LENGTH = Limit(10_000, "characters in a name", "Shorten the name, or check the columns")


def limit_unpacking(most: int) -> None:
    """Change `UNPACKED_BYTES` for this whole process, as a server for visitors does."""
    global UNPACKED_BYTES
    UNPACKED_BYTES = replace(UNPACKED_BYTES, most=most)


def count_lines(data: bytes, name: str) -> int:
    letters, step = np.frombuffer(data, np.uint8), 1 << 18
    blocks = (letters[start : start + step] for start in range(0, len(data), step))
    count = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    ROWS.check(count, name)
    return count


def check_shape(rows: int, columns: int, name: str) -> None:
    ROWS.check(rows, name)
    COLUMNS.check(columns, name)
    CELLS.check(rows * columns, name)


@contextmanager
def within_memory() -> Iterator[None]:
    """Data within the limits can still be too much for a small machine."""
    try:
        yield
    except MemoryError:
        raise UnischemaError(
            "There is not enough memory to read this data. Load a part of it, or free some memory."
        ) from None
