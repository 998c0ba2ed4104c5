"""CSV, TSV and their relatives. Arrow parses them, once stray quotes cannot swallow a row."""

import csv
import io
import re
from codecs import BOM_UTF8
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, Skip, titles
from unischema.facts.reading.headers import TOP_ROWS, locate, n_filled, usual_width
from unischema.facts.reading.options import Options
from unischema.facts.reading.quoting import tabs_are_quoted, well_quoted
from unischema.facts.reading.sources import Upload
from unischema.facts.reading.vocabulary import TIME

FORMULA = r"'*[=+\-@\t\r]"
"""How a cell begins that CSV downloads guard with an apostrophe."""

_FORMATS = {"\t": "TSV", ",": "CSV", ";": "semicolon-separated", "|": "bar-separated"}
_BLOCK, _LONGEST_ROW = 1 << 22, 1 << 25
"""How many bytes Arrow reads at a time: on threads, and on the one that has to take any row."""
_TOP_LINE_BYTES = 100_000
_MARKDOWN_RULE = re.compile(rb"(?m)^ *\|?( *:?-{2,}:? *\|)+( *:?-{2,}:?)? *$")


def read_delimited(file: Upload, data: bytes, options: Options) -> Grid:
    """`data` is the file's text, from `as_utf8`."""
    n_lines = limits.count_lines(data, file.name) + (not data.endswith(b"\n"))
    data, separator, quoted, format = _dialect(file, data, options)
    rows = _split(_top(data), separator, quoted)
    start, has_header = locate(rows, options)
    header, below = rows[start] if has_header else None, rows[start + has_header :]
    if (
        header
        and below
        and all(len(row) == len(header) + 1 for row in below)
        and below[0][0] == "1"
    ):
        header.insert(0, "")  # R gives its row numbers no heading
    widths = [len(row) for row in below if n_filled(row)]
    width = 3 if widths.count(3) > len(widths) / 5 else usual_width(widths)
    width = len(rows[start]) if header or options.prose else width
    limits.check_shape(n_lines, width, file.name)
    body = start + has_header
    if quoted:
        data = well_quoted(data, separator, None if options.prose else width)
    offset = sum(map(len, islice(io.BytesIO(data), body)))
    try:
        cells, skipped = _read_rows(
            memoryview(data)[offset:], range(body + 1, n_lines + 1), separator, quoted, width
        )
    except pa.ArrowInvalid as error:
        raise UnischemaError(
            f"{file.name} has a row of over {_LONGEST_ROW:,} bytes. Check its quotes and line ends."
        ) from error
    if separator == "," and file.data.startswith(BOM_UTF8) and b"'" in data:
        for column in cells.columns:
            cells[column] = cells[column].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return Grid(
        file.name, format, cells, header, titles(rows[:start], range(1, body + 1)) + skipped
    )


def _dialect(file: Upload, data: bytes, options: Options) -> tuple[bytes, str, bool, str]:
    """The text with one character between cells, that character, any quoting, and the format."""
    top, quoted = _top(data), b'"' in data
    separator = _separator(top, file.suffix, options)
    if separator is None and not options.prose and (gap := _gap(top)):
        data = re.sub(rb"(?m)^ +|(?<! ) +$", b"", data)
        data = re.sub(rb'("[^"\n]*")|' + gap, lambda found: found[1] or b"\t", data)
        return data, "\t", quoted, "space-separated"
    format = _FORMATS.get(separator or "", "one column")
    if separator is None and file.suffix == ".csv":
        return data, "," if options.prose else "\t", quoted, format
    if separator == "|":
        data = _MARKDOWN_RULE.sub(b"", data, count=1)
    elif quoted and separator in ("\t", None):
        quoted = tabs_are_quoted(data, top, windows=b"\r" in file.data[:_TOP_LINE_BYTES])
    return data, separator or "\t", quoted, format


def _top(data: bytes) -> list[str]:
    lines = islice(io.BytesIO(data), TOP_ROWS)
    return [line[:_TOP_LINE_BYTES].decode(errors="ignore").rstrip("\n") for line in lines]


def _split(lines: list[str], separator: str, quoted: bool = True) -> list[list[str]]:
    """The cells of each line, taken by itself."""
    return [
        next(csv.reader([well_quoted(line.encode(), separator).decode()], delimiter=separator))
        if quoted and '"' in line
        else line.split(separator)
        for line in lines
    ]


def _separator(lines: list[str], suffix: str, options: Options) -> str | None:
    """The separator that gives a header, or else the most even table. None if there is none."""

    def merit(separator: str) -> tuple[float, ...]:
        rows = _split(lines, separator)
        start, has_header = locate(rows, options)
        widths = [len(row) for row in rows[start:] if n_filled(row)] or [1]
        width = usual_width(widths)
        evenness = widths.count(width) / len(widths) * (1 if width > 2 else 0.7)
        splits = sum(count > 1 for count in widths) / len(widths)
        headed = has_header and widths[0] > 1
        return (
            headed or splits >= 0.5,
            headed,
            separator == "\t" and splits > 0.5,  # names hold commas, but no tabs
            round(evenness, 1),
            separator != "|",  # dependency paths hold two bars each
            separator == ("," if suffix == ".csv" else "\t"),
        )

    merits = {separator: merit(separator) for separator in _FORMATS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][0] else None


def _gap(top: list[str]) -> bytes | None:
    """The run of spaces that parts most lines into the same few columns, if there is one."""
    for gap in (" {2,}", " +"):
        bare = (re.sub('"[^"]*"', "_", line).strip() for line in top if line.strip())
        widths = [len(re.split(gap, line)) for line in bare]
        width = usual_width(widths)
        if 1 < width < 10 and widths.count(width) >= max(
            0.8 * len(widths) - 1, len(widths) / 2 + 0.5
        ):
            return gap.encode()
    return None


def _read_rows(
    data: memoryview, span: range, separator: str, quoted: bool, width: int
) -> tuple[pd.DataFrame, list[Skip]]:
    """The rows by line number. Short ones are filled up, and those that say more are skipped."""
    cells, uneven = _parse(data, separator, quoted, width)
    is_even = np.ones(len(cells) + len(uneven), bool)
    is_even[[row.number - 1 for row in uneven]] = False
    heights = np.ones(len(is_even), np.int64)
    if quoted and len(is_even) < len(span):  # some cells hold line breaks
        heights[is_even] += sum(
            pc.count_substring(pa.array(cells[at]), "\n").to_numpy() for at in cells
        )
        heights[~is_even] += np.array([row.text.count("\n") for row in uneven], np.int64)
    lines = span.start + np.cumsum(heights) - heights
    frames, skipped = [cells.set_axis(lines[is_even])], []
    for count in sorted({row.actual_columns for row in uneven}):
        limits.COLUMNS.check(count, "A row")
        rows = [row for row in uneven if row.actual_columns == count]
        some, _ = _parse(
            "".join(f"{row.text}\n" for row in rows).encode(), separator, quoted, count
        )
        some.index = pd.Index(lines[[row.number - 1 for row in rows]])
        # No name holds a tab, so there a time after the last cell cannot be the rest of a name.
        harmless = rf"\s*({TIME})?\s*" if separator == "\t" else r"\s*"
        fits = np.ones(len(some), bool)
        for column in range(width, count):
            fits &= some[column].str.fullmatch(harmless).to_numpy()
        reason = "more cells than the table has columns"
        skipped += [(some.index[at], reason, rows[at].text) for at in np.flatnonzero(~fits)]
        frames.append(some[fits].reindex(columns=range(width), fill_value="").astype("str"))
    return pd.concat(frames).sort_index() if uneven else frames[0], skipped


def _parse(
    data: bytes | memoryview, separator: str, quoted: bool, width: int
) -> tuple[pd.DataFrame, list[arrow_csv.InvalidRow]]:
    """The rows that have `width` cells, and the others."""
    names, uneven = [str(column) for column in range(width)], []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    def read(threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data or b"\n")),
            arrow_csv.ReadOptions(
                column_names=names,
                block_size=_BLOCK if threads else _LONGEST_ROW,
                use_threads=threads,
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )

    try:
        table = read(threads=True)
    except pa.ArrowInvalid:
        table = read(threads=False)  # only then does Arrow number the rows that it sets aside
    columns = {at: pd.array(cells, dtype="str") for at, cells in enumerate(table.columns)}
    return pd.DataFrame(columns), uneven
