"""The roles of columns that have no header, as far as their values show them."""

import re
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from unischema.facts.reading.names import as_numbers
from unischema.facts.reading.vocabulary import (
    KB_PREFIX,
    MARKED,
    PATH_PREFIX,
    PLACEHOLDERS,
    SKIP,
    TIME,
    Mark,
    marks,
)

_NEARLY_ALL = 0.9
"""The share of a column's cells that must fit a role. The others are taken for slips."""
_MOST_MARKS = 100
"""A column of labels, splits or kinds has far fewer distinct values."""
_RELATION_NAME = re.compile(f"^({re.escape(KB_PREFIX)}|{PATH_PREFIX})|{PLACEHOLDERS.pattern}")


def role_of_values(cells: pd.Series) -> str | None:
    """The role of a column that plainly holds no names, with `SKIP` for times and other numbers."""
    if (cells := cells[cells != ""]).empty:
        return SKIP
    numbers = as_numbers(cells)
    is_numeric = numbers.notna().mean() > _NEARLY_ALL
    if is_numeric and (numbers.dropna() % 1 != 0).any():
        return "score"
    for role in () if (numbers.abs() > 1).any() or cells.nunique() > _MOST_MARKS else MARKED:
        if (marks(cells, role) != Mark.UNKNOWN).mean() > _NEARLY_ALL:
            return role
    if is_numeric:
        return "count" if numbers.mode()[0] == 1 and numbers.min() >= 0 else SKIP
    return SKIP if cells.str.fullmatch(TIME).mean() > _NEARLY_ALL else None


def outer_roles(sample: pd.DataFrame, needs: Sequence[str]) -> list[str]:
    """The roles of the columns before and after the names, and "" for those of the names."""
    roles, names = [""] * sample.shape[1], list(range(sample.shape[1]))
    if (
        len(names) > 3
        and len(sample) > 2
        and (as_numbers(sample[0].head(100)).diff()[1:] == 1).all()
    ):
        roles[names.pop(0)] = SKIP  # row numbers
    while len(names) > (3 if "relation" in needs else 2):
        last, first = (role_of_values(sample[names[end]]) for end in (-1, 0))
        if "score" in needs and last and len(names) > 3:
            last = "probability" if len(names) == 5 else "score"
        # A number or a date may also be an object or an id, so where both ends have one, stop.
        sure = [*MARKED, *(["score", "probability"] if len(names) > 3 else [])]
        if last in sure or (last and not first and len(names) > 3):
            at, role = names.pop(), last
        elif first in sure or (first and not last and len(names) > 3 and names[0] == 0):
            at, role = names.pop(0), first
        else:
            break
        roles[at] = role if role and role not in roles else SKIP
    return roles


def relation_among(sample: pd.DataFrame, columns: Sequence[int]) -> tuple[int, str, bool]:
    """Which of three columns is the relation, why, and whether that is beyond doubt."""
    first, middle, last = columns
    names = {at: set(sample[at].tolist()) - {""} for at in columns}
    size = {at: len(names[at]) for at in columns}
    fewest = min(middle, first, last, key=size.__getitem__)
    if all(name.isdecimal() for at in columns for name in names[at]):
        # Entities and relations are numbered apart, so shared ids mean nothing.
        if size[middle] > 2 * size[fewest] and size[middle] > 3:
            return fewest, "its second column has too many ids for relations", False
        return middle, "the usual order", True
    shaped = [
        at for at in columns if sum(map(bool, map(_RELATION_NAME.search, names[at]))) > size[at] / 2
    ]
    if len(shaped) == 1:
        return shaped[0], "one column has the names of relations", True
    shared = {pair: len(names[pair[0]] & names[pair[1]]) for pair in combinations(columns, 2)}
    for relation, pair in ((first, (middle, last)), (last, (first, middle))):
        others = sum(shared.values()) - shared[pair]
        if shared[pair] > 10 * others and (size[relation] == size[fewest] or shared[pair] > 2):
            return relation, "two columns share names, and the relation does not", True
    usual, crossed = shared[first, last], max(shared[first, middle], shared[middle, last])
    if crossed > max(usual, size[middle] / 4) and fewest != middle:
        return fewest, "its second column shares its names", False
    if not usual and min(size[middle], max(size[first], size[last])) >= max(20, 5 * size[fewest]):
        return fewest, "its second column looks like entities", False
    return middle, "the usual order", True


def may_be_relation(sample: pd.DataFrame, column: int) -> bool:
    """Relations are words that repeat, and that are not also entities."""
    cells = sample[column][sample[column] != ""]
    others = sample.drop(columns=column).stack()
    repeats = cells.nunique() < len(cells) or (len(cells) < 3 and "://" not in "".join(cells))
    return repeats and not role_of_values(cells) and cells.isin(others).mean() < 0.25
