"""CSV, TSV and their relatives. Arrow parses the regular lines, and the few others are mended."""

import io
import re
from codecs import BOM_UTF8
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from unischema.facts.reading import limits
from unischema.facts.reading.dialect import SEPARATORS, Dialect, find_separator, tabs_are_quoted
from unischema.facts.reading.encoding import as_string
from unischema.facts.reading.grid import (
    TOP_ROWS,
    Grid,
    Hints,
    Skip,
    frame_of,
    locate,
    n_filled,
    padded,
    titles,
    usual_width,
)
from unischema.facts.reading.sources import Upload

FORMULA = r"'*[=+\-@\t\r]"
"""How a cell begins that CSV downloads guard with an apostrophe."""

_BLOCK = 1 << 22
_TOP_LINE_BYTES = 100_000
_MARKDOWN_RULE = re.compile(rb"(?m)^ *\|?( *:?-{2,}:? *\|)+( *:?-{2,}:?)? *$")


def read_delimited(file: Upload, data: bytes, hints: Hints) -> Grid:
    """`data` is the file's text, from `as_utf8`."""
    n_lines = limits.count_lines(data, file.name)
    data, dialect, format = _recognise(file, data, hints)
    rows = [dialect.split(line) for line in _top(data)]
    start, has_header = locate(rows, hints)
    below = rows[start + 1 :]
    if (
        has_header
        and below
        and all(
            row[0] == str(at) and len(row) == len(rows[start]) + 1
            for at, row in enumerate(below, 1)
        )
    ):
        rows[start].insert(0, "")  # R gives its row numbers no heading
    if has_header or hints.prose:
        width = len(rows[start])
    else:
        widths = [len(row) for row in rows[start:] if n_filled(row)]
        width = max(usual_width(widths), 3 if widths.count(3) > len(widths) / 5 else 1)
    limits.check_shape(n_lines, width, file.name)
    body = start + has_header
    offset = sum(map(len, islice(io.BytesIO(data), body)))
    cells, skipped = _read_body(memoryview(data)[offset:], body + 1, dialect, width, hints)
    if dialect.separator == "," and file.data.startswith(BOM_UTF8) and b"'" in data:
        for column in cells.columns:
            cells[column] = cells[column].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    header = padded(rows[start], width) if has_header else None
    return Grid(
        file.name, format, cells, header, titles(rows[:start], range(1, body + 1)) + skipped
    )


def _recognise(file: Upload, data: bytes, hints: Hints) -> tuple[bytes, Dialect, str]:
    """The text with one character between cells, its dialect, and the name of its format."""
    top, quoted = _top(data), b'"' in data
    separator = find_separator(top, file.suffix, hints)
    if separator is None and not hints.prose and (gap := _gap(top)):
        data = re.sub(rb"(?m)^ +|(?<! ) +$", b"", data)
        data = re.sub(rb'("[^"\n]*")|' + gap, lambda found: found[1] or b"\t", data)
        return data, Dialect("\t", quoted), "space-separated"
    format = SEPARATORS.get(separator or "", "one column")
    if separator is None and file.suffix == ".csv":
        return data, Dialect("," if hints.prose else "\t", quoted), format
    if separator == "|":
        data = _MARKDOWN_RULE.sub(b"", data, count=1)
    elif quoted and separator in ("\t", None):
        quoted = tabs_are_quoted(data, top, windows=b"\r" in file.data[:_TOP_LINE_BYTES])
    return data, Dialect(separator or "\t", quoted), format


def _top(data: bytes) -> list[str]:
    lines = islice(io.BytesIO(data), TOP_ROWS)
    return [line[:_TOP_LINE_BYTES].decode(errors="ignore").rstrip("\n") for line in lines]


def _gap(top: list[str]) -> bytes | None:
    """The run of spaces that parts the lines into even columns, if there is one."""
    for gap in (" {2,}", " +"):
        bare = (re.sub('"[^"]*"', "_", line).strip() for line in top if line.strip())
        widths = [len(re.split(gap, line)) for line in bare]
        width = usual_width(widths)
        if 1 < width < 10 and widths.count(width) >= max(
            0.8 * len(widths) - 1, len(widths) / 2 + 0.5
        ):
            return gap.encode()
    return None


def _read_body(
    data: memoryview, first_line: int, dialect: Dialect, width: int, hints: Hints
) -> tuple[pd.DataFrame, list[Skip]]:
    if not dialect.quoted:
        try:
            cells = _parse(pa.py_buffer(data), dialect, width)
            return cells.set_axis(pd.RangeIndex(first_line, first_line + len(cells))), []
        except pa.ArrowInvalid:
            pass  # some line has another width, or is longer than a block
    lines = pc.split_pattern(as_string(data), "\n").flatten()
    regular = pc.match_substring_regex(lines, dialect.regular_line(width))
    regular = regular.to_numpy(zero_copy_only=False)
    regular &= pc.binary_length(lines).to_numpy() < _BLOCK // 2
    has_quote = pc.match_substring(lines, '"').to_numpy(zero_copy_only=False)
    quote_lines = np.flatnonzero(has_quote & dialect.quoted)
    rows, numbers, skipped, done = [], [], [], -1
    for at in np.flatnonzero(~regular).tolist():
        if at <= done:
            continue
        row, done = _mend(lines, at, quote_lines, dialect, width, hints)
        regular[at : done + 1] = False
        if n_filled(row[width:]):
            reason = "more cells than the table has columns"
            skipped.append((at + first_line, reason, lines[at].as_py()))
        elif n_filled(row):
            rows.append(row)
            numbers.append(at + first_line)
    cells = frame_of(rows, numbers, width)
    if regular.any():
        kept = pa.LargeListArray.from_arrays([0, regular.sum()], lines.filter(regular))
        text = pc.binary_join(kept, pa.scalar("\n", pa.large_string()))[0].as_buffer()
        # Arrow sees no row in an empty last line.
        parsed = _parse(text, dialect, width) if text.size else cells[:0]
        parsed.index = pd.Index(np.flatnonzero(regular)[: len(parsed)] + first_line)
        cells = pd.concat([parsed, cells]).sort_index() if rows else parsed
    return cells, skipped


def _parse(data: pa.Buffer, dialect: Dialect, width: int) -> pd.DataFrame:
    names = [str(column) for column in range(width)]
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, block_size=_BLOCK),
        csv.ParseOptions(
            delimiter=dialect.separator, quote_char=dialect.quoted and '"', ignore_empty_lines=False
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    return pd.DataFrame(
        {at: pd.array(cells, dtype="str") for at, cells in enumerate(table.columns)}
    )


def _mend(
    lines: pa.LargeStringArray,
    at: int,
    quote_lines: np.ndarray,
    dialect: Dialect,
    width: int,
    hints: Hints,
) -> tuple[list[str], int]:
    """The row that begins on line `at`, and its last line: a quoted cell may hold line breaks."""
    text = lines[at].as_py()
    alone = dialect.split(text)
    opens = re.compile(rf'(^|{re.escape(dialect.separator)}) *"[^"]*(""[^"]*)*$')
    if not dialect.quoted or text.count('"') % 2 == 0 or not opens.search(text):
        return alone, at
    for last in quote_lines[np.searchsorted(quote_lines, at, "right") :]:
        closing = lines[last].as_py()
        if closing.count('"') % 2:
            break
        if not re.fullmatch(rf'([^"]|""|" *{re.escape(dialect.separator)}.*)*', closing):
            return alone, at
    else:
        return alone, at
    spanned = lines[at : last + 1].to_pylist()
    text = "\n".join(spanned)
    row, end = dialect.scan(text)
    # Two stray quotes can look like one cell, but then the lines are whole rows by themselves.
    whole = sum(len(dialect.split(line)) == width for line in spanned)
    stray = not hints.prose and whole > sum(map(bool, spanned)) / 2
    return (alone, at) if stray or end < len(text) or len(row) > width else (row, int(last))
