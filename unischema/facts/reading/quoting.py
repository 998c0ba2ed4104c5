"""Which quotes of a text table are syntax, and which are part of a name."""

import re
from itertools import groupby, islice

import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.reading.headers import usual_width

ESCAPED = r'"[^"]*(?:""[^"]*)+"'
"""A quoted cell with a doubled quote in it: the work of a CSV writer, and hardly ever a name."""
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_CELLS_LOOKED_AT = 10_000
_BLOCK = 1 << 20
"""Far longer than any cell but a document, so that a cell lies within two blocks."""


def well_quoted(data: bytes, separator: str, width: int | None = None) -> bytes:
    """Strict CSV, in which a quote that opens no well-formed cell has become part of its name.

    A parser would read on from such a quote to the next, and swallow the rows between.
    `width` is the number of columns, or None if cells may hold documents.
    """
    mark = re.escape(separator)
    cell = rf'(?:"[^"\n]*(?:""[^"\n]*)*"| *(?:[^" {mark}\n][^{mark}\n]*)?)'
    line = f"{cell}(?:{mark}{cell})*"
    opening = rf'(?<![^{mark}\n]) *(?:({_QUOTED}) *(?![^{mark}\n])|("[^{mark}\n]*))'
    pattern = re.compile(rf"(?m)^(?:{line}\n){{1,1000}}|{opening}".encode())

    def mended(found: re.Match[bytes]) -> bytes:
        if found[2]:
            return b'"' + found[2].replace(b'"', b'""') + b'"'
        if found[1] and b"\n" in found[1] and _spans_whole_rows(found, separator, width):
            return b"\n".join(pattern.sub(mended, part) for part in found[0].split(b"\n"))
        return found[1] or found[0]

    if len(data) < _BLOCK or width is None:
        return pattern.sub(mended, data)
    # Arrow sees far sooner than Python that a block of lines needs no mending.
    blocks = re.findall(rb"(?s).{1,%d}[^\n]*\n?" % _BLOCK, data)
    runs = groupby(blocks, lambda block: _matches(block, rf"(?:{line}\n)*{line}"))
    joined = ((is_strict, b"".join(run)) for is_strict, run in runs)
    return b"".join(run if is_strict else pattern.sub(mended, run) for is_strict, run in joined)


def tabs_are_quoted(data: bytes, top: list[str], windows: bool) -> bool:
    """Whether a TSV file was written with CSV's quoting.

    Most are not, and there `"Heroes"` is a name. Quotes are syntax only if every one is well
    formed and the writer had a reason: it quotes whole rows, or a cell needed them.
    """
    cell = rf'(?:{_QUOTED}|[^"\t\n]*)'
    if not _matches(data, rf"{cell}(?:[\t\n]{cell})*"):
        return False
    width, reason = usual_width([line.count("\t") + 1 for line in top]), False
    for found in islice(re.finditer(_QUOTED.encode(), data), _CELLS_LOOKED_AT):
        has_break = b"\t" in found[0] or b"\n" in found[0]
        if has_break and _spans_whole_rows(found, "\t", width):
            return False
        # Excel also quotes cells with a comma.
        reason |= has_break or b'"' in found[0][1:-1] or (windows and b"," in found[0])
    return reason or all(line.count('"') >= 4 for line in top if "\t" in line and line.strip())


def _spans_whole_rows(cell: re.Match[bytes], separator: str, width: int | None) -> bool:
    """Two stray quotes can look like one cell, but then its lines are whole rows by themselves."""
    data = cell.string
    end = data.find(b"\n", cell.end())
    lines = data[data.rfind(b"\n", 0, cell.start()) + 1 : end if end >= 0 else None].split(b"\n")
    return all(line.count(separator.encode()) + 1 == width for line in lines if line)


def _matches(data: bytes, pattern: str) -> bool:
    ends = pa.array([0, len(data)]).buffers()[1]
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(text, rf"\A(?:{pattern})\z")[0].as_py())
