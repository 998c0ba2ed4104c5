"""The words that people use for columns, labels, splits and kinds."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

import numpy as np
import pandas as pd

from unischema.facts.reading.names import clean_name

_HEADINGS = {
    "subject": "subject subj head arg1 argument1 entity1 e1 ent1 node1 sub s h source src from",
    "relation": "relation predicate rel pred relationship property verb edge edgetype r p",
    "object": "object obj tail arg2 argument2 entity2 e2 ent2 node2 o t target dst destination to",
    "pattern": "pattern textpattern surfacepattern",
    "kind": "kind relationkind",
    "label": "label truth istrue correct gold judgment judgement verdict",
    "negated": "negated negation isnegated negative isnegative isfalse",
    "split": "split set partition subset fold",
    "count": "count frequency freq occurrences",
    "score": "score confidence weight",
    "probability": "probability prob",
    "sentence": "sentence evidence text",
    "document": "document doc docid documentid",
    "subject_start": "subjectstart",
    "subject_end": "subjectend",
    "object_start": "objectstart",
    "object_end": "objectend",
    "note": "note comment",
    "tag": "tag",
    "drawn": "drawn",
}
_ROLE_OF = {
    word: (role, rank)
    for role, words in _HEADINGS.items()
    for rank, word in enumerate(words.split())
}
TRIPLE = ("subject", "relation", "object")
SKIP, CONTEXT = "-", "context"
ROLES = (*TRIPLE, "arg3", "arg4", *list(_HEADINGS)[3:], CONTEXT, SKIP)
"""What `columns` can call a column."""

_NOUNS = """name id item value entity person people company organization organisation employer city
    country place location thing node term concept type category class attribute action link who
    what whom where date year user title author gene protein drug disease product"""
COMMON_HEADINGS = {*_NOUNS.split(), *(word for word in _ROLE_OF if len(word) > 3)}
"""Words that head columns far more often than they name an entity."""
_ERRORS = "#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL! #SPILL! #CALC!"
ERROR_VALUES = _ERRORS.split()
"""What a spreadsheet shows in place of a formula's result."""
_DATE = r"[0-9#]{1,4}([-/.][0-9#]{1,4}){2}|[0-9]{4}-[0-9]{2}|-?[0-9]{4}"
_SPELT_DATE = r"([0-9]{1,2}.)?(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*[-0-9, ]+"
TIME = rf'(?i:<?(occurs)?(since|until)>?)|"?({_DATE}|{_SPELT_DATE})([T ][0-9]+:.*)?"?(\^\^.*)?'
"""A year, a date, or a word such as `since` that comes before one."""

KB_PREFIX, PATH_PREFIX = "REL$", "path#"
_X, _Y = (
    rf"(?<![^\s(])[\[<{{$?]?{name}(?![\w-])" for name in ("(?:X|(?i:arg1))", "(?:Y|(?i:arg2))")
)
PLACEHOLDERS = re.compile(rf"{_X}.*{_Y}|{_Y}.*{_X}|\[XXX\].*\[YYY\]|\[YYY\].*\[XXX\]")
"""Finds both arguments' places in a name such as `X works at Y`, or in a path of FB15k-237."""


def heading_key(heading: str) -> str:
    """`Entity 1`, `entity_1` and `ENTITY1` are one heading."""
    return re.sub(r"[\W_]+", "", clean_name(heading).casefold())


def role_of(heading: str) -> tuple[str, int] | None:
    """The role that a heading names, and a rank: of two headings for a role, the lower has it."""
    key = heading_key(heading)
    if found := re.fullmatch(r"(?:arg|argument|entity)([3-9]|[1-9][0-9])", key):
        return f"arg{found[1]}", 0
    if key in _ROLE_OF:
        return _ROLE_OF[key]
    found = re.fullmatch(r"(.{3,}?)(name|label|entity|text|phrase|type|id|s)", key)
    if found and found[1] in _ROLE_OF:
        role, rank = _ROLE_OF[found[1]]
        if found[2] == "s" or role == "relation" or (role in TRIPLE and found[2] != "type"):
            return role, rank + (6 if found[2] in ("id", "type") else 5)
    return None


def is_name(role: str) -> bool:
    return role in (*TRIPLE, "pattern") or role.startswith("arg")


class Mark(IntEnum):
    """What a cell of a label, split or kind column says."""

    BLANK = 0
    NO = 1
    YES = 2
    UNSURE = 3
    UNKNOWN = 4


def _marks(yes: str, no: str, unsure: str = "") -> dict[str, Mark]:
    groups = {Mark.YES: yes, Mark.NO: no, Mark.UNSURE: unsure}
    return {word: mark for mark, words in groups.items() for word in words.split()}


_LABELS = _marks(
    yes="true t yes y + positive pos correct right wahr vrai verdadero ✓",
    no="false f no n - negative neg incorrect wrong falsch faux falso ✗",
    unsure="unsure unknown maybe uncertain ?",
)
_SPLITS = _marks(
    yes="train training", no="test testing dev val valid validation eval heldout holdout"
)
_KINDS = _marks(yes="kb kg knowledgebase structured", no="text textual pattern surface openie")


def label_of(cell: str) -> Mark:
    """`YES` for true and `NO` for false."""
    word = unicodedata.normalize("NFKC", clean_name(cell)).casefold().replace("−", "-")
    with suppress(ValueError):
        if (number := float(word.replace(",", "."))).is_integer():
            return Mark.YES if number > 0 else Mark.NO
    return _LABELS.get(word, Mark.UNKNOWN) if word else Mark.BLANK


def split_of(cell: str) -> Mark:
    """`YES` for rows to learn from and `NO` for rows that are held out."""
    return _SPLITS.get(heading_key(cell), Mark.UNKNOWN) if cell.strip() else Mark.BLANK


def kind_of(cell: str) -> Mark:
    """`YES` for a KB relation and `NO` for a pattern."""
    return _KINDS.get(heading_key(cell), Mark.UNKNOWN) if cell.strip() else Mark.BLANK


MARKED: dict[str, Callable[[str], Mark]] = {
    "label": label_of,
    "split": split_of,
    "kind": kind_of,
    "negated": label_of,
}
EXPECTED = {
    "label": "true or false",
    "split": "train or test",
    "kind": "kb or text",
    "negated": "true or false",
}


def marks(column: pd.Series, role: str) -> np.ndarray:
    """The `Mark` of each cell of a column with one of the `MARKED` roles."""
    codes, distinct = column.factorize()
    return np.array([MARKED[role](str(cell)) for cell in distinct.tolist()], np.int8)[codes]
