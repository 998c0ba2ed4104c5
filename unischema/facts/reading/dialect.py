"""How a text table is written: its separator, and whether its quotes are syntax or names."""

import re
from dataclasses import dataclass
from functools import cached_property

from unischema.facts.reading.grid import Hints, locate, n_filled, usual_width

SEPARATORS = {"\t": "TSV", ",": "CSV", ";": "semicolon-separated", "|": "bar-separated"}
QUOTED = r'"[^"]*(?:""[^"]*)*"'
ESCAPED = r'"[^"]*(?:""[^"]*)+"'
"""A quoted cell with a doubled quote in it: the work of a CSV writer, and hardly ever a name."""

_QUOTE_LINES = 10_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    @cached_property
    def cell(self) -> re.Pattern[str]:
        """A well-formed quoted cell, or else everything up to the next separator."""
        mark = re.escape(self.separator)
        return re.compile(rf" *({QUOTED}) *(?=[{mark}\n]|\Z)|[^{mark}\n]*")

    def split(self, text: str) -> list[str]:
        """The cells of the first row of `text`. A quote that does not close is part of a name."""
        if not self.quoted or '"' not in text:
            return text.split(self.separator)
        return self.scan(text)[0]

    def scan(self, text: str, at: int = 0) -> tuple[list[str], int]:
        """The cells of the row that begins at `at`, and where it ends."""
        cells = []
        while found := self.cell.match(text, at):
            cells.append(found[1][1:-1].replace('""', '"') if found[1] else found[0])
            at = found.end() + 1
            if text[found.end() : at] != self.separator:
                break
        return cells, at - 1

    def regular_line(self, width: int) -> str:
        """A pattern for lines of `width` cells that any CSV parser reads as `split` does."""
        mark = re.escape(self.separator)
        cell = rf'(?:{QUOTED}| *(?:[^" {mark}][^{mark}]*)?)' if self.quoted else f"[^{mark}]*"
        return rf"^{cell}(?:{mark}{cell}){{{width - 1}}}$"


def find_separator(lines: list[str], suffix: str, hints: Hints) -> str | None:
    """The separator that gives a header, or else the most even table. None if there is none."""

    def merit(separator: str) -> tuple[float, ...]:
        rows = [Dialect(separator).split(line) for line in lines]
        start, has_header = locate(rows, hints)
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
            separator == expected,
        )

    expected = "," if suffix == ".csv" else "\t"
    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][0] else None


def tabs_are_quoted(data: bytes, top: list[str], windows: bool) -> bool:
    """Whether a TSV file was written with CSV's quoting.

    Most are not, and there `"Heroes"` is a name. Quotes are syntax only if every one is well
    formed and the writer had a reason: it quotes whole rows, or a cell needed them.
    """
    width = usual_width([line.count("\t") + 1 for line in top])
    dialect, text = Dialect("\t"), _lines_with_quotes(data)
    at, reason = 0, False
    while found := dialect.cell.search(text, at) if at < len(text) else None:
        if found[1] != found[0] and '"' in found[0]:
            return False
        cell = found[1] or ""
        if "\t" in cell or "\n" in cell:
            first, last = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
            spanned = text[first : last if last >= 0 else None].split("\n")
            if all(line.count("\t") + 1 == width for line in spanned):
                return False
            reason = True
        # Excel also quotes cells with a comma.
        reason = reason or '"' in cell[1:-1] or (windows and "," in cell)
        at = found.end() + 1
    rows = [line for line in top if "\t" in line and line.strip()]
    return reason or all(line.count('"') >= 4 for line in rows)


def _lines_with_quotes(data: bytes) -> str:
    """Enough of them to judge a file by, ending outside a quoted cell."""
    lines: list[bytes] = []
    end = quotes = 0
    while (at := data.find(b'"', end)) >= 0 and len(lines) < _QUOTE_LINES * (1 + quotes % 2):
        end = data.find(b"\n", at) + 1 or len(data)
        lines.append(data[data.rfind(b"\n", 0, at) + 1 : end].rstrip(b"\n"))
        quotes += lines[-1].count(b'"')
    return b"\n".join(lines).decode()
