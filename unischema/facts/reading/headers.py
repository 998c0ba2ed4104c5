"""Where a table begins below its titles, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from unischema.facts.reading.known_layouts import by_header
from unischema.facts.reading.options import Options
from unischema.facts.reading.vocabulary import COMMON_HEADINGS, TRIPLE, heading_key, role_of

Row = Sequence[str]

TOP_ROWS = 200
"""How many rows are looked at to find the header, the separator and the width."""
_MAX_TITLE_ROWS = 50
_MACHINE_MADE = r"[-+]?[0-9][0-9.,:/ -]*|<?https?://.*"
_TRAITS = ("^[A-Z]", "^[A-Z_]{3,}$", "[0-9]", "[#/:$]")
"""What the names of one column often have in common, and their heading does not."""
_RARE, _LEAST_ROWS = 0.05, 5
"""A first row stands out if at most this share of the others, of at least so many, are like it."""


def n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def usual_width(widths: Sequence[int]) -> int:
    """The commonest number of cells. Titles have no vote, and a tie goes to a triple."""
    votes = Counter(width for width in widths if width > 1)
    return max(votes, key=lambda width: (votes[width], -abs(width - 3)), default=1)


def locate(rows: Sequence[Row], options: Options) -> tuple[int, bool]:
    """The position of the table's first row, and whether it has headings that the reader knows."""
    filled = [n_filled(row) for row in rows]
    width = usual_width(filled)
    start = next((at for at, count in enumerate(filled) if count >= min(width, 2)), 0)
    # A row that is too short is a title if it is a comment, or has an empty row below it.
    for at in range(start, min(len(rows) - 1, _MAX_TITLE_ROWS)):
        if filled[at] >= width:
            break
        if filled[at] and (not filled[at + 1] or rows[at][0].startswith("# ")):
            start = next((below for below in range(at + 1, len(rows)) if filled[below] > 1), start)
    named = [entry.partition("=")[2] for entry in options.entries if "=" in entry]
    expected = options.headings | set(map(heading_key, named))
    above = 0
    for at, row in enumerate(rows[: _MAX_TITLE_ROWS * (options.header is not False)]):
        may_head = at <= start and (filled[at] > 1 or width == 1 or options.prose)
        if may_head and expected & set(map(heading_key, row)):
            return at, True
        # Several full rows may be facts, which a header below them must not turn into titles.
        near_top = at <= start or above <= (1 if filled[at - 1] else 3)
        if near_top and _is_header(row, [*rows[:at], *rows[at + 1 :]], first=at <= start):
            return at, True
        above += filled[at] >= width and not row[0].startswith("#")
    return start, bool(options.header and rows)


def names_a_triple(row: Row, shortest: int = 3) -> bool:
    """Whether a row has headings, of at least this length, for subject, relation and object."""
    roles = _roles(row, shortest)
    return {"subject", "object"} <= roles and bool(roles & {"relation", "pattern"})


def _roles(row: Row, shortest: int) -> set[str]:
    cells = (cell for cell in row if len(heading_key(cell)) >= shortest)
    return {found[0] for found in map(role_of, cells) if found}


def _is_header(row: Row, rest: Sequence[Row], first: bool) -> bool:
    """Names such as `head` and `e1` also occur in facts, but a heading does not recur."""
    if names_a_triple(row) or (first and by_header(row)):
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


def signs_of_header(sample: pd.DataFrame) -> int:
    """How many signs there are that the first row is a header of the user's own words.

    Headings are words that no other row has. One sign leaves doubt, and two settle it.
    """
    first: pd.Series = sample.iloc[0]
    rest = sample[(sample != first).any(axis="columns")]
    words = first[first != ""]
    names = pd.concat([cells for _, cells in rest.items()])
    names = names[names != ""]
    if rest.empty or words.str.fullmatch(_MACHINE_MADE).any() or names.isin(words).any():
        return 0
    signs = int(sum(heading_key(word) in COMMON_HEADINGS for word in words) > 1)
    columns = [cells for at in words.index if len(cells := rest[at][rest[at] != ""]) > 1]
    signs += sum(cells.str.fullmatch(_MACHINE_MADE).all() for cells in columns)
    # Headings are capitalized alike, and few have digits, as ids do.
    if len({word[0].isupper() for word in words}) > 1 or words.str.contains("[0-9]").all():
        return signs
    signs += any(
        (
            cells.head(TOP_ROWS).str.contains(trait) == bool(re.search(trait, first[cells.name]))
        ).mean()
        <= _RARE
        for cells in columns
        for trait in _TRAITS
    )
    recurs = names.duplicated(keep=False).groupby(level=0).any()
    return signs or int(len(rest) >= _LEAST_ROWS and 1 - recurs.mean() <= _RARE)
