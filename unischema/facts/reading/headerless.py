"""The roles of columns that have no header, as far as their values show them."""

import re
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading.grid import TOP_ROWS, Grid, names_a_triple
from unischema.facts.reading.layout import (
    AmbiguousColumns,
    Layout,
    marked_role,
    sample_of,
)
from unischema.facts.reading.names import as_numbers
from unischema.facts.reading.vocabulary import (
    KB_PREFIX,
    PATH_PREFIX,
    PLACEHOLDERS,
)


def from_values(grid: Grid, needs: Sequence[str]) -> Layout:
    for line, *row in grid.cells.head(TOP_ROWS).itertuples():
        if names_a_triple(row):
            raise UnischemaError(
                f"{grid.name} has a header on line {line}, below rows that may be facts or "
                "titles. Move the header to the top, and delete any titles."
            )
    sample = sample_of(grid)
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
        role = marked_role(sample[at])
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
    shape = f"^({re.escape(KB_PREFIX)}|{PATH_PREFIX})|{PLACEHOLDERS.pattern}"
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
