"""What each column holds: as the user says, as the header says, or as the values show."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading.grid import Grid
from unischema.facts.reading.headerless import from_values
from unischema.facts.reading.layout import (
    CONTEXT,
    SKIP,
    AmbiguousColumns,
    Layout,
    marked_role,
    sample_of,
)
from unischema.facts.reading.vocabulary import (
    EXPECTED,
    MARKED,
    NAMED_ROLES,
    TRIPLE,
    Mark,
    heading_key,
    marks,
    role_of,
)

ROLES = (*TRIPLE, "arg3", "arg4", *NAMED_ROLES[3:], CONTEXT, SKIP)
"""What `columns` can call a column."""

Spec = str | Sequence[str]

_ROW_NUMBER = re.compile(r"unnamed\d+|index|id")
_VAGUE = {
    "kind": ("type", "source", "origin"),
    "label": ("value", "class", "true", "valid"),
    "relation": ("label", "type", "interaction", "attribute", "path"),
}
"""Headings that have a role only if the values fit it, or if no other column has it."""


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
        layout = from_values(grid, needs)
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
    rest = [column for column in range(len(keys)) if column not in given]
    if grid.header:
        left = [heading if at in rest else "" for at, heading in enumerate(grid.header)]
        found_roles = _from_header(replace(grid, header=left), ()).roles
    else:
        sample = sample_of(grid)
        found_roles = {role: column for column in rest if (role := marked_role(sample[column]))}
    for role, column in found_roles.items():
        if column in rest and (by_heading or role in MARKED):
            roles.setdefault(role, column)
    return Layout(roles, extra, "as given")


def _from_header(grid: Grid, needs: Sequence[str]) -> Layout:
    keys, sample = [heading_key(heading) for heading in grid.header or []], sample_of(grid)
    roles: dict[str, int] = {}
    for _, at, role in _claims(keys):
        if role in roles and keys[roles[role]] == keys[at] and role in (*TRIPLE, *MARKED):
            raise AmbiguousColumns(grid, f"two columns are headed {grid.headings[at]}")
        # A `label` or a `set` may be any other thing of the user's.
        if role not in MARKED or _holds(grid, sample[at], role, named=keys[at] == role):
            roles.setdefault(role, at)

    def unused() -> list[int]:
        others = (at for at, key in enumerate(keys) if key and not _ROW_NUMBER.fullmatch(key))
        return [at for at in others if at not in roles.values()]

    for at in unused():
        found = marked_role(sample[at])
        if found == "split" or (found and "object" in roles and keys[at] in _VAGUE[found]):
            roles.setdefault(found, at)
    extra, missing = unused(), [role for role in ("subject", "object") if role not in roles]
    if not roles.keys() & {"relation", "pattern"}:
        for at in extra if "relation" in needs else ():
            if keys[at] in _VAGUE["relation"] and (keys[at] == "label" or "relation" not in roles):
                roles["relation"] = at
        if "relation" in roles and missing == ["object"] and unused():
            raise AmbiguousColumns(grid, "no heading says which column is the object")
    elif needs and missing and len(extra) == len(missing):
        roles |= dict(zip(missing, extra, strict=True))
        return Layout(roles, [], "from the header and the order of the columns")
    elif needs and extra and missing == ["object"]:
        raise AmbiguousColumns(grid, "no heading says which column is the object")
    return Layout(roles, unused(), "from the header")


def _claims(keys: list[str]) -> list[tuple[int, int, str]]:
    """The rank, column and role of each heading that names a role, the best first."""
    if "arg0" in keys:  # numbered from 0, so each argument is one further than its heading says
        keys = [re.sub(r"^arg([0-9]{1,2})$", lambda n: f"arg{int(n[1]) + 1}", key) for key in keys]
    return sorted(
        (found[1], at, found[0]) for at, key in enumerate(keys) if (found := role_of(key))
    )


def _holds(grid: Grid, cells: pd.Series, role: str, named: bool) -> bool:
    """Whether a column holds labels, splits or kinds. In doubt, no false row may be learnt."""
    cells = cells[cells != ""]
    unknown = cells[marks(cells, role) == Mark.UNKNOWN]
    if len(unknown) <= len(cells) / 2:
        return True
    has_relation = any(found[0] == "relation" for found in map(role_of, grid.headings) if found)
    few = cells.nunique() <= min(3, len(cells) - 1)
    if named and role != "kind" and has_relation and (few or len(unknown) < len(cells)):
        cause = f"its {role} column says {unknown.iloc[0][:30]!r}, which is not {EXPECTED[role]}"
        raise AmbiguousColumns(grid, cause)
    return False
