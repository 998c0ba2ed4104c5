"""What each column holds: as the user says, as the header says, or as the values show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading.grid import Grid
from unischema.facts.reading.names import as_numbers, clean_column
from unischema.facts.reading.vocabulary import (
    KB_PREFIX,
    MARKED,
    NAMED_ROLES,
    PATH_PREFIX,
    PLACEHOLDERS,
    TRIPLE,
    Mark,
    heading_key,
    marks,
    role_of,
)

SKIP, CONTEXT = "-", "context"
ROLES = (*TRIPLE, "arg3", "arg4", *NAMED_ROLES[3:], CONTEXT, SKIP)
"""What `columns` can call a column."""

Spec = str | Sequence[str]
_SAMPLE_ROWS = 20_000
_PREVIEW_ROWS = 8


class AmbiguousColumns(UnischemaError):
    """The columns of `source` need naming; `preview` holds its first rows."""

    def __init__(self, grid: Grid, cause: str) -> None:
        example = ",".join(
            [*TRIPLE, *SKIP * grid.cells.shape[1]][: max(grid.cells.shape[1], 2)][:12]
        )
        super().__init__(
            f"Cannot tell the columns of {grid.name}: {cause}. Add a header, or name them in "
            f"order with --columns, such as --columns {example}."
        )
        self.source = grid.name
        self.cause = cause
        self.preview = grid.cells.head(_PREVIEW_ROWS).set_axis(distinct(grid.headings), axis=1)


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


def headings_in(spec: Spec | None) -> frozenset[str]:
    """The headings that `role=heading` entries refer to."""
    return frozenset(
        heading_key(entry.partition("=")[2]) for entry in _entries(spec) if "=" in entry
    )


def find_layout(grid: Grid, spec: Spec | None, needs: Sequence[str]) -> Layout:
    """The roles of the columns of `grid`, among which are all of `needs`."""
    if _entries(spec):
        layout = _as_given(grid, _entries(spec))
    elif grid.header:
        layout = _from_header(grid, needs)
    else:
        layout = _from_values(grid, needs)
    have = {*layout.roles, *(["relation"] if "pattern" in layout.roles else [])}
    if missing := [role for role in needs if role not in have]:
        listed = ", ".join(heading[:30] for heading in grid.headings[:12])
        among = f" (the header has {listed})" if grid.header else ""
        raise AmbiguousColumns(grid, " ".join(f"no column is the {missing[0]}{among}".split()))
    further = sorted(int(role[3:]) for role in layout.roles if role.startswith("arg"))
    if further and ("object" not in have or further != list(range(3, len(further) + 3))):
        raise AmbiguousColumns(grid, f"arg{further[-1]} is there, but not every argument before it")
    return layout


def _entries(spec: Spec | None) -> list[str]:
    entries = spec.split(",") if isinstance(spec, str) and spec.strip() else spec or []
    return [entry.strip() for entry in entries]


def _sample(grid: Grid) -> pd.DataFrame:
    """A run from the top, where neighbours share names, and rows from all over the rest."""
    count = len(grid.cells)
    spread = np.linspace(0, count - 1, min(count, _SAMPLE_ROWS // 2)).astype(int)
    rows = grid.cells.iloc[np.union1d(np.arange(min(count, _SAMPLE_ROWS // 2)), spread)]
    return pd.DataFrame({at: clean_column(rows[at]).array for at in rows.columns})


def _as_given(grid: Grid, entries: list[str]) -> Layout:
    by_heading = all("=" in entry for entry in entries)
    if len(entries) > grid.cells.shape[1]:
        cause = f"{len(entries)} columns were named, but it has {grid.cells.shape[1]}"
        raise AmbiguousColumns(grid, cause)
    keys = [heading_key(heading) for heading in grid.headings]
    roles: dict[str, int] = {}
    extra, given = [], set()
    for at, entry in enumerate(entries):
        word, _, heading = entry.partition("=")
        if heading and heading_key(heading) not in keys:
            raise AmbiguousColumns(grid, f"it has no column headed {heading}")
        column = keys.index(heading_key(heading)) if heading else at
        given.add(column)
        if word.lower() == CONTEXT:
            extra.append(column)
        elif word not in (SKIP, "", "_"):
            if (found := role_of(word)) is None:
                raise UnischemaError(
                    f"--columns has the unknown name {word}. Choose from {', '.join(ROLES)}."
                )
            if roles.setdefault(found[0], column) != column:
                raise UnischemaError(f"--columns names {found[0]} twice. Use - to skip a column.")
    # Columns left unnamed still count, or a label at the end would let false rows be learnt.
    rest = [column for column in grid.cells.columns if column not in given]
    if grid.header:
        found_roles = _from_header(grid, ()).roles
    else:
        sample = _sample(grid)
        found_roles = {role: column for column in rest if (role := _marked_role(sample[column]))}
    for role, column in found_roles.items():
        if column in rest and (by_heading or role in MARKED):
            roles.setdefault(role, column)
    return Layout(roles, extra, "as given")


def _from_header(grid: Grid, needs: Sequence[str]) -> Layout:
    header, sample = grid.header or [], _sample(grid)
    keys = [heading_key(heading) for heading in header]
    claims = sorted(
        (found[1], at, found[0]) for at, cell in enumerate(header) if (found := role_of(cell))
    )
    if "arg0" in keys:  # numbered from 0, so each argument is one further than its heading says
        slots = {f"arg{n}": f"arg{n + 1}" for n in range(2, 20)} | {
            "arg0": "subject",
            "arg1": "object",
        }
        claims = [(-1, at, slots[key]) for at, key in enumerate(keys) if key in slots] + [
            claim for claim in claims if keys[claim[1]] not in slots
        ]
    roles: dict[str, int] = {}
    for _, at, role in claims:
        if role in roles and keys[roles[role]] == keys[at] and role in (*TRIPLE, *MARKED):
            raise AmbiguousColumns(grid, f"two columns are headed {header[at].strip()}")
        # A `label` or a `set` may be any other thing of the user's.
        if role not in MARKED or _could_be(sample[at], role):
            roles.setdefault(role, at)
    for role, headings in (
        ("kind", ("type", "source", "origin")),
        ("label", ("value", "class", "true", "valid")),
    ):
        for at, key in enumerate(keys):
            unused = at not in roles.values() and key in headings and "object" in roles
            if unused and _marked_role(sample[at]) == role:
                roles.setdefault(role, at)
    if not roles.keys() & {"relation", "pattern"} and "relation" in needs:
        for key in ("label", "type", "interaction", "attribute", "path"):
            if key in keys and keys.index(key) not in roles.values():
                roles.setdefault("relation", keys.index(key))
    extra = [at for at, key in enumerate(keys) if key and at not in roles.values()]
    extra = [at for at in extra if not re.fullmatch(r"unnamed\d+|index|id", keys[at])]
    for at in extra:
        if _marked_role(sample[at]) == "split":
            roles.setdefault("split", at)
    extra = [at for at in extra if at not in roles.values()]
    missing = [role for role in ("subject", "object") if role not in roles]
    if needs and missing and roles.keys() & {"relation", "pattern"} and extra:
        if len(extra) == len(missing):
            roles |= dict(zip(missing, extra, strict=True))
            return Layout(roles, [], "from the header and the order of the columns")
        if missing == ["object"]:
            raise AmbiguousColumns(grid, "no heading says which column is the object")
    return Layout(roles, extra, "from the header")


def _could_be(cells: pd.Series, role: str) -> bool:
    found = marks(cells, role)
    return bool(
        (found == Mark.BLANK).all() or np.isin(found, (Mark.YES, Mark.NO, Mark.UNSURE)).any()
    )


def _marked_role(cells: pd.Series) -> str | None:
    """`label`, `split` or `kind`, if that is plainly what the cells hold."""
    cells = cells[cells != ""]
    if (as_numbers(cells).abs() > 1).any() or cells.empty:
        return None
    return next(
        (role for role in MARKED if (marks(cells, role) != Mark.UNKNOWN).mean() > 0.9), None
    )


def _from_values(grid: Grid, needs: Sequence[str]) -> Layout:
    sample = _sample(grid)
    width = sample.shape[1]
    roles: dict[str, int] = {}
    names = list(range(width))
    n_names = 3 if "relation" in needs else 2
    if width > 3 and len(sample) > 2 and (as_numbers(sample[0].head(100)).diff()[1:] == 1).all():
        names.remove(0)  # row numbers
    for at in reversed(names[:]):
        if len(names) <= n_names:
            break
        numbers = as_numbers(sample[at])
        role = _marked_role(sample[at])
        if len(names) > 3 and at == names[-1] and numbers.notna().mean() > 0.9:
            if "score" in needs:
                role = "probability" if len(names) == 5 else "score"
            elif not role and numbers.dropna().between(0, 1).all():
                role = "score"
            elif not role and numbers.mode()[0] == 1 and numbers.min() >= 0:
                role = "count"
        if role and role not in roles:
            roles[role] = at
            names.remove(at)
    if len(names) == 1:
        if "relation" in needs:
            raise UnischemaError(
                f"{grid.name} has one column, so it holds no facts. Give a subject, a relation "
                "and an object on each line, with tabs or commas between them."
            )
        return Layout(roles | {"subject": names[0]}, [], "no header")
    if len(names) == 2:
        if "relation" not in needs:
            return Layout(roles | {"subject": names[0], "object": names[1]}, [], "no header")
        raise AmbiguousColumns(grid, "two columns without a header may be pairs or unary facts")
    if len(names) > 3:
        raise AmbiguousColumns(grid, f"it has no header and {len(names)} columns of names")
    relation, why = _relation_among(grid, sample, names)
    names.remove(relation)
    return Layout({"subject": names[0], "relation": relation, "object": names[1]} | roles, [], why)


def _relation_among(grid: Grid, sample: pd.DataFrame, columns: list[int]) -> tuple[int, str]:
    """Which of three columns without a header is the relation, and why."""
    first, middle, last = columns
    shape = f"^({re.escape(KB_PREFIX)}|{PATH_PREFIX})|{PLACEHOLDERS}"
    pattern = re.compile(shape)
    names = {at: set(sample[at].tolist()) - {""} for at in columns}
    shaped = [
        at for at in columns if sum(map(bool, map(pattern.search, names[at]))) > len(names[at]) / 2
    ]
    if len(shaped) == 1:
        return shaped[0], "no header; one column has the names of relations"
    shared = {
        (one, other): len(names[one] & names[other]) for one, other in combinations(columns, 2)
    }
    usual = shared[first, last]
    for relation, pair in ((first, (middle, last)), (last, (first, middle))):
        others = sum(shared.values()) - shared[pair]
        fewer = len(names[relation]) <= min(len(names[at]) for at in pair)
        if shared[pair] > 10 * others and (fewer or shared[pair] > 2):
            return relation, "no header; two columns share names, and the relation does not"
    size = {at: len(names[at]) for at in columns}
    crossed = max(shared[first, middle], shared[middle, last])
    if crossed > max(usual, size[middle] / 4) and size[middle] > min(size[first], size[last]):
        raise AmbiguousColumns(grid, "it has no header, and the second column shares its names")
    fewest, most = sorted((size[first], size[last]))
    if not usual and fewest and min(size[middle], most) >= max(20, 5 * fewest):
        raise AmbiguousColumns(grid, "it has no header, and the second column looks like entities")
    return middle, "no header; the usual order"
