"""Results go to standard output or to a file, and everything else to standard error."""

import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd

from unischema.errors import UnischemaWarning
from unischema.facts.export import write_tsv
from unischema.facts.table import Facts
from unischema.facts.writing import as_frame, write_table
from unischema.progress import Callback, Progress, ignore, progress_bar

SCREENFUL = 40
"""How many rows a terminal gets of a result whose length the user did not choose."""
_QUIET_SECONDS = 2.0


def print_table(
    table: Facts | pd.DataFrame, output: str | None, *, sentences: bool = False
) -> None:
    """To the file that `--output` names, or else to standard output."""
    if output is None:
        print_parts([as_frame(table, sentences=sentences)])
    else:
        write_table(table, output, sentences=sentences)
        report(f"Saved as {output}.")


def print_parts(parts: Iterable[pd.DataFrame]) -> None:
    """An aligned table on a terminal, and otherwise TSV, written a part at a time."""
    if sys.stdout.isatty():
        text, encoding = _aligned(pd.concat(parts, ignore_index=True)), sys.stdout.encoding
        print(text.encode(encoding, "backslashreplace").decode(encoding))
        return
    # Python's own stream may be unbuffered, and then takes part of a write without an error.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        for i, part in enumerate(parts):
            write_tsv(part, stream, header=i == 0)


def report(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def reporting(*opening: str) -> Iterator[Callback]:
    """Report the `opening` lines, then progress, then the library's warnings.

    A terminal gets a bar, and a log gets a line for each tenth of long work. Lines wait until the
    work is under way, so that a mistake found early is the only one.
    """
    from tqdm import tqdm

    logged, waiting, started = -1, list(opening), None
    with progress_bar() as bar, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UnischemaWarning)

        def watch(progress: Progress) -> None:
            nonlocal logged, started
            started = started or time.monotonic()
            bar(progress)
            if time.monotonic() - started < _QUIET_SECONDS:
                return
            if bar is ignore and (tenth := int(progress.fraction * 10)) > logged:
                logged = tenth
                waiting.append(f"{progress.fraction:4.0%} {progress.stage}")
            while waiting:
                tqdm.write(waiting.pop(0), file=sys.stderr)

        yield watch
    report(*waiting, *(str(warning.message) for warning in caught))


def _aligned(frame: pd.DataFrame) -> str:
    columns = []
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            style = "{:.3f}" if pd.api.types.is_float_dtype(column) else "{}"
            cells = [str(name), *("" if pd.isna(x) else style.format(x) for x in column)]
            pad = str.rjust
        else:  # control characters in a name must not drive the terminal
            texts = (
                column.astype("str")
                .fillna("")
                .str.replace(r"[\x00-\x1f\x7f-\x9f]", " ", regex=True)
            )
            cells, pad = [str(name), *texts], str.ljust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
