"""Results go to standard output or to a file, and everything else to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd

from unischema.facts.export import write_tsv
from unischema.facts.table import Facts
from unischema.facts.writing import as_frame, write_table
from unischema.progress import Callback, Progress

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
def progress_bar(*opening: str) -> Iterator[Callback]:
    """The `opening` lines, with a bar on a terminal, or in a log a line for each tenth of the work.

    Lines wait until the work is under way, so that a mistake found early is the only one.
    """
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=1.0, bar_format=layout, leave=False, disable=None, miniters=0, smoothing=0
    ) as bar:
        logged, waiting, started = -1, list(opening), None

        def watch(progress: Progress) -> None:
            nonlocal logged, started
            started = started or time.monotonic()
            if not bar.disable:
                bar.set_description_str(progress.stage, refresh=False)
                bar.update(min(progress.fraction, 1.0) - bar.n)
            elif (tenth := int(progress.fraction * 10)) > logged:
                logged = tenth
                waiting.append(f"{progress.fraction:4.0%} {progress.stage}")
            if waiting and time.monotonic() - started > _QUIET_SECONDS:
                bar.write("\n".join(waiting), file=sys.stderr)
                waiting.clear()

        yield watch
    report(*waiting)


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
