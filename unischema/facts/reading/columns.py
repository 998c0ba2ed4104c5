"""What each column holds, from the user, a known layout, the header or the values."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading import known_layouts
from unischema.facts.reading.grid import TITLE, Grid
from unischema.facts.reading.headerless import (
    may_be_relation,
    outer_roles,
    relation_among,
    role_of_values,
)
from unischema.facts.reading.headers import TOP_ROWS, names_a_triple, signs_of_header
from unischema.facts.reading.options import Options
from unischema.facts.reading.vocabulary import (
    CONTEXT,
    EXPECTED,
    MARKED,
    ROLES,
    SKIP,
    TRIPLE,
    Mark,
    heading_key,
    marks,
    role_of,
)

_ROW_NUMBER = re.compile(r"|unnamed\d+|index|id")
_ONE_PER_LINE = "Give a subject, a relation and an object on each line, with tabs or commas."
_VAGUE = {
    "kind": ("type", "source", "origin"),
    "label": ("value", "class", "true", "valid"),
    "relation": ("label", "type", "interaction", "attribute", "path"),
}
"""Headings that have a role only if the values fit it, or if no other column has it."""


@dataclass(frozen=True)
class Layout:
    grid: Grid
    """The table, without its first row if that turned out to be a header."""
    roles: list[str]
    """One of `ROLES` for each column. In doubt, they are the reader's best guess."""
    why: str
    doubt: str = ""
    """Why the user has to name the columns."""
    remedy: str = ""
    """What to do instead, where naming them would not help."""
    may_be_fact: bool = False
    """The header may be a fact."""

    @property
    def columns(self) -> dict[str, int]:
        return {role: at for at, role in enumerate(self.roles) if role not in (SKIP, CONTEXT)}

    def advice(self, scope: str) -> str:
        """How to settle the doubt with options, whose values for this table begin with `scope`."""
        headings, roles = self.grid.headings, self.roles
        if self.remedy or "relation" not in roles:
            advice = self.remedy or "Add a column that names the relation of each row."
        else:
            entries = [f"{role}={headings[at]}" for role, at in self.columns.items()]
            by_heading = self.grid.header and not any("," in entry for entry in entries)
            option = f"--columns {shlex.quote(scope + ','.join(entries if by_heading else roles))}"
            option += f" --header {scope}yes" * bool(self.grid.header and not by_heading)
            advice = f"If {headings[roles.index('relation')]} holds the relations, give {option}."
        return advice + f" If that row is a fact, give --header {scope}no." * self.may_be_fact


def find_layout(grid: Grid, options: Options, needs: Sequence[str]) -> Layout:
    """The roles of the columns of `grid`. Unless the result has a doubt, it has all of `needs`."""
    is_open = not grid.header and options.header is None and grid.cells.shape[1] > 1
    signs = signs_of_header(grid.sample) if is_open and len(grid.cells) else 0
    grid = grid.headed() if signs else grid
    if options.entries:
        layout = _as_given(grid, options.entries)
    elif grid.header:
        layout = _from_header(grid, [""] * len(grid.header), needs)
    else:
        layout = _from_values(grid, needs)
    have = {*layout.roles, *(["relation"] if "pattern" in layout.roles else [])}
    further = sorted(int(role[3:]) for role in layout.roles if role.startswith("arg"))
    listed = ", ".join(heading[:30] for heading in grid.headings[:12])
    if further and ("object" not in have or further != list(range(3, len(further) + 3))):
        doubt = f"arg{further[-1]} is there, but not every argument before it"
        return replace(layout, doubt=doubt, remedy="Number the arguments without a gap.")
    if (missing := [role for role in needs if role not in have]) and not layout.doubt:
        if options.entries or missing[0] not in TRIPLE:
            remedy = f"Name the column that holds the {missing[0]}."
            return replace(layout, doubt=f"no column is the {missing[0]}", remedy=remedy)
        layout = _guessed(layout, f"no heading names the {missing[0]}")
    if layout.doubt and grid.header and not layout.remedy:
        lacks_relation = "relation" in needs and "relation" not in layout.roles
        cause = "no column holds relations" if lacks_relation else layout.doubt
        layout = replace(layout, doubt=f"the first row is a header ({listed}), and {cause}")
    if signs == 1:
        doubt = f"the first row may be a header ({listed}) or a fact"
        return replace(layout, doubt=doubt, may_be_fact=True)
    return layout


def _as_given(grid: Grid, entries: list[str]) -> Layout:
    roles = [""] * grid.cells.shape[1]
    if len(entries) > len(roles):
        doubt = f"{len(entries)} columns were named, but it has {len(roles)}"
        return Layout(grid, [SKIP] * len(roles), "as given", doubt, "Name fewer.")
    keys = [heading_key(heading) for heading in grid.headings]
    for at, entry in enumerate(entries):
        word, _, heading = entry.partition("=")
        if heading and heading_key(heading) not in keys:
            doubt = f"it has no column headed {heading}"
            return Layout(grid, [SKIP] * len(roles), "as given", doubt, "Check the spelling.")
        if word in (SKIP, "", "_") or word.lower() == CONTEXT:
            role = CONTEXT if word.lower() == CONTEXT else SKIP
        elif (found := role_of(word)) is None:
            raise UnischemaError(
                f"--columns has the unknown name {word}. Choose from {', '.join(ROLES)}."
            )
        elif (role := found[0]) in roles:
            raise UnischemaError(f"Two columns of {grid.name} are named as the {role}. Choose one.")
        roles[keys.index(heading_key(heading)) if heading else at] = role
    # Columns left unnamed still count, or a label at the end would let false rows be learnt.
    if grid.header:
        rest = _from_header(grid, roles, ())
    else:
        rest = Layout(grid, [role_of_values(grid.sample[at]) or SKIP for at in grid.sample], "")
    kept = set(ROLES) - {CONTEXT} if all("=" in entry for entry in entries) else set(MARKED)
    for at, role in enumerate(rest.roles):
        roles[at] = roles[at] or (role if role in kept and role not in roles else SKIP)
    return replace(rest, roles=roles, why="as given")


def _from_header(grid: Grid, given: list[str], needs: Sequence[str]) -> Layout:
    """`given` has the roles that are settled, and "" for the other columns."""
    keys, sample = [heading_key(heading) for heading in grid.header or []], grid.sample
    roles, why = list(given), "from the header"
    if not any(roles) and (known := known_layouts.by_header(keys)):
        why, roles = f"{known[0]}'s layout", [known[1].get(at, "") for at in range(len(keys))]
    doubt = remedy = ""
    for *_, at, role in _claims(keys, sample):
        if roles[at] or role in roles:
            if not roles[at] and keys[roles.index(role)] == keys[at] and role in (*TRIPLE, *MARKED):
                doubt, remedy = f"two columns are headed {keys[at]}", "Rename or delete one."
            continue
        cells = sample[at][sample[at] != ""]
        unknown = cells[marks(cells, role) == Mark.UNKNOWN] if role in MARKED else cells[:0]
        # A `label` or a `set` may be any other thing of the user's, but in doubt it is not.
        is_named = keys[at] == role != "kind" and "relation" in roles
        few = cells.nunique() <= min(3, len(cells) - 1) or len(unknown) < len(cells)
        if len(unknown) > len(cells) / 2 and is_named and few:
            doubt = f"its {role} column says {unknown.iloc[0][:30]!r}"
            remedy = f"Write {EXPECTED[role]} there, or rename the column if it is something else."
        elif len(unknown) > len(cells) / 2:
            continue
        roles[at] = role

    def unused() -> list[int]:
        return [at for at, key in enumerate(keys) if not (roles[at] or _ROW_NUMBER.fullmatch(key))]

    for at in unused():
        found = role_of_values(sample[at]) or ""
        fits = found == "split" or ("object" in roles and keys[at] in _VAGUE.get(found, ()))
        roles[at] = found if fits and found not in roles else ""
    has_relation = "relation" in roles or "pattern" in roles
    vague = [at for word in _VAGUE["relation"] for at in unused() if keys[at] == word]
    missing = [role for role in ("subject", "object") if role not in roles]
    are_names = bool(missing) and not any(role_of_values(sample[at]) for at in unused())
    if not has_relation and vague and "relation" in needs:
        roles[vague[0]] = "relation"
    elif has_relation and needs and are_names and len(unused()) == len(missing):
        why = "from the header and the order of the columns"
        for at, role in zip(unused(), missing, strict=True):
            roles[at] = role
    extra = unused()
    roles = [
        role or (CONTEXT if at in extra and not _is_like_an_id(sample[at]) else SKIP)
        for at, role in enumerate(roles)
    ]
    layout = Layout(grid, roles, why, doubt, remedy)
    if (
        needs
        and extra
        and not doubt
        and "object" not in roles
        and {"relation", "pattern"} & {*roles}
    ):
        return _guessed(layout, "no heading names the object")
    return layout


def _claims(keys: list[str], sample: pd.DataFrame) -> list[tuple[bool, bool, int, int, str]]:
    """The column and role of each heading that names a role, the strongest claims first."""
    if "arg0" in keys:  # numbered from 0, so each argument is one further than its heading says
        keys = [re.sub(r"^arg([0-9]{1,2})$", lambda n: f"arg{int(n[1]) + 1}", key) for key in keys]
    return sorted(
        (found[0] in MARKED, bool((sample[at] == "").all()), found[1], at, found[0])
        for at, key in enumerate(keys)
        if (found := role_of(key))
    )


def _is_like_an_id(cells: pd.Series) -> bool:
    """A value that hardly ever repeats says nothing about other pairs."""
    filled = cells[cells != ""]
    return filled.empty or (len(filled) >= 10 and filled.nunique() > 0.9 * len(filled))


def _from_values(grid: Grid, needs: Sequence[str]) -> Layout:
    sample, top = grid.sample, grid.cells.head(TOP_ROWS)
    above = "\n".join([grid.name, *(text for _, reason, text in grid.skipped if reason == TITLE)])
    known = known_layouts.by_rows(sample.head(TOP_ROWS).to_numpy().tolist(), above)
    if known and not known.roles:
        doubt = f"it is a {known.name} feature file, and not a table of facts"
        return Layout(grid, [SKIP] * sample.shape[1], "no header", doubt, _ONE_PER_LINE)
    if known:
        return Layout(grid, known.roles.split(), f"{known.name}'s layout")
    roles = outer_roles(sample, needs)
    names = [at for at, role in enumerate(roles) if not role]
    layout = Layout(grid, [role or SKIP for role in roles], "no header")
    for line, *row in top.itertuples():
        if names_a_triple(row):
            doubt = f"it has a header on line {line}, below rows that may be facts or titles"
            return replace(layout, doubt=doubt, remedy="Move it to the top, and delete any titles.")
    if len(names) > 3:
        return _guessed(layout, f"it has no header and {len(names)} columns of names", names)
    if len(names) == 3:
        relation, why, is_sure = relation_among(sample, names)
        names.remove(relation)
        layout = _with(layout, dict(zip((names[0], relation, names[1]), TRIPLE, strict=True)))
        return replace(layout, why=f"no header; {why}", doubt="" if is_sure else why)
    if "relation" not in needs:
        return _with(layout, dict(zip(names, ("subject", "object"), strict=False)))
    if len(names) < 2:
        return replace(
            layout, doubt="it has one column, so it holds no facts", remedy=_ONE_PER_LINE
        )
    return _guessed(layout, "two columns without a header may be pairs or unary facts", names)


def _guessed(layout: Layout, doubt: str, free: Sequence[int] | None = None) -> Layout:
    """Add a doubt, and give the roles that a fact still lacks to the likeliest columns."""
    sample, roles = layout.grid.sample, layout.roles
    lacking = [role for role in TRIPLE if role not in roles]
    if free is None:
        free = [at for at, role in enumerate(roles) if role in (SKIP, CONTEXT)]
    # Where there is a choice, numbers and dates go first, and then ids.
    ranks = {at: (bool(role_of_values(sample[at])), sample[at].is_unique) for at in free}
    free = sorted(sorted(free, key=ranks.__getitem__)[: len(lacking)])
    if len(free) == 3:
        free.insert(1, free.pop(free.index(relation_among(sample, free)[0])))
    guess = dict(zip(free, lacking, strict=False))
    if any(role == "relation" and not may_be_relation(sample, at) for at, role in guess.items()):
        guess = {}
    return replace(_with(layout, guess), doubt=doubt)


def _with(layout: Layout, roles: dict[int, str]) -> Layout:
    return replace(layout, roles=[roles.get(at, role) for at, role in enumerate(layout.roles)])
