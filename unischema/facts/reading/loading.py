"""From any number of sources to one fact table, and the rows that must not be learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.indexing import encode
from unischema.facts.reading import limits
from unischema.facts.reading.kinds import are_kb
from unischema.facts.reading.names import clean_column
from unischema.facts.reading.parts import Columns, Part, describe, read_parts
from unischema.facts.reading.report import Report
from unischema.facts.reading.rows import faults_of, is_blank, rows_of
from unischema.facts.reading.sources import Source, name_of
from unischema.facts.reading.stored import is_data_set, load_with_data_sets
from unischema.facts.reading.vocabulary import (
    MARKED,
    Mark,
)
from unischema.facts.table import Facts, arguments_in
from unischema.progress import Callback, Progress, ignore, watching

_CONTEXT = "\0"
"""Marks context columns, whose headings could be those of roles."""
_MOST_FALSE_PER_TRUE = 20
"""People judge likely facts. Test rows more lopsided than this were labelled by absence."""


@dataclass(frozen=True, eq=False)
class Loaded:
    facts: Facts
    report: Report
    judgments: pd.DataFrame
    """`subject relation object [arg3 ...] label`: rows labelled false, and labelled test rows."""
    candidates: pd.DataFrame
    """`subject relation object [arg3 ...]`: rows marked as test, or labelled unsure."""


def read_facts(*sources: Source, columns: Columns = None) -> Facts:
    """The facts of files, uploads or frames. `load` also tells what was read and left out."""
    return load(*sources, columns=columns).facts


def as_facts(given: Facts | Source | Sequence[Source], columns: Columns = None) -> Facts:
    """Facts that are already read, or those of one source or of several."""
    if isinstance(given, Facts):
        return given
    return read_facts(*(given if isinstance(given, list | tuple) else [given]), columns=columns)


@limits.within_memory()
def load(
    *sources: Source,
    columns: Columns = None,
    context: Sequence[str] | None = None,
    watch: Callback = ignore,
) -> Loaded:
    """Read and merge sources.

    `context` names the extra columns to keep. By default all are, but for those like ids.

    >>> from unischema.facts.reading import Upload
    >>> loaded = load(Upload("pasted", b"Oslo,capital of,Norway"))
    >>> loaded.report.summary()[-1]
    '1 fact.'
    """
    if not sources:
        raise UnischemaError("There is nothing to read. Give at least one file.")
    if any(map(is_data_set, sources)):
        others = partial(load, columns=columns, context=context, watch=watch)
        return load_with_data_sets(sources, others)
    return watching(partial(_load, sources, columns, context), watch)


def _load(
    sources: Sequence[Source], columns: Columns, context: Sequence[str] | None, watch: Callback
) -> Loaded:
    watch(Progress(f"Reading {name_of(sources[0])}", 0))
    parts, passed_over = read_parts(sources, columns, context, watch)
    if not parts:
        raise _no_facts(sources, parts, 0)
    watch(Progress("Cleaning names", 0.4))
    rows = _join([_usable_rows(part, number) for number, part in enumerate(parts)])
    rows = _without_missing_objects(rows, parts)
    label, split = rows["label"].to_numpy(), rows["split"].to_numpy()
    held_out = (split == Mark.NO) | (label == Mark.UNSURE)
    false = (label == Mark.NO) & ~held_out
    learnt = rows[~(held_out | false)] if (held_out | false).any() else rows
    if learnt.empty:
        raise _no_facts(sources, parts, len(rows))

    watch(Progress("Indexing facts", 0.6))
    facts = _index(learnt)
    watch(Progress("Indexing facts", 1))
    names = ["subject", "relation", *arguments_in(rows)[1:]]
    tested_true, tested_false = (held_out & (label == mark) for mark in (Mark.YES, Mark.NO))
    by_absence = tested_false.sum() > _MOST_FALSE_PER_TRUE * max(tested_true.sum(), 1)
    judged = false | tested_true | (tested_false & ~by_absence)
    judgments = rows.loc[judged, names].assign(label=label[judged] == Mark.YES)
    skipped = pd.DataFrame(
        [(part.grid.name, *skip) for part in parts for skip in sorted(part.skipped)],
        columns=["source", "line", "reason", "text"],
    ).astype({"source": "str", "line": "int64", "reason": "str", "text": "str"})
    report = Report(
        sources=[describe(part) for part in parts],
        facts=len(facts),
        duplicates=len(learnt) - len(facts),
        false=int(false.sum()),
        held_out=int(held_out.sum()),
        unjudged=int(tested_false.sum()) if by_absence else 0,
        skipped=skipped,
        passed_over=passed_over,
    )
    candidates = rows.loc[held_out, names].drop_duplicates(ignore_index=True)
    return Loaded(facts, report, judgments.drop_duplicates(ignore_index=True), candidates)


def _usable_rows(part: Part, number: int) -> pd.DataFrame:
    """The rows of a table that can state a fact, with where each came from."""
    rows = rows_of(part.grid, part.layout)
    bad = np.zeros(len(rows), bool)
    for reason, which in faults_of(rows).items():
        if which.any():
            part.skipped.extend(part.grid.skips(which & ~bad, reason))
            bad |= which
    for heading, at in part.context.items():
        rows[_CONTEXT + heading] = clean_column(part.grid.cells[at]).array
    rows = rows.reset_index(drop=True).assign(
        part=np.int32(number), row=np.arange(len(rows), dtype=np.int32)
    )
    rows = rows.drop(
        columns=["count", "score", "probability", "note", "tag", "drawn"], errors="ignore"
    )
    rows = rows.assign(
        **{role: np.int8(Mark.BLANK) for role in MARKED if role not in rows}, is_pattern=False
    )
    if bad.any():
        rows = rows[~bad]
    if "pattern" not in rows:
        return rows
    patterns = rows.assign(relation=rows["pattern"], is_pattern=True)
    if "relation" in rows:  # the row states two facts, and its kind is that of the relation
        patterns = pd.concat([rows, patterns.assign(kind=np.int8(Mark.BLANK))])
    return patterns[~is_blank(patterns["relation"])].drop(columns="pattern")


def _join(tables: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(tables, ignore_index=True)
    for name in rows.columns:
        if not all(name in table for table in tables) and rows[name].dtype == "str":
            rows[name] = rows[name].fillna("")
    return rows if "object" in rows else rows.assign(object="")


def _without_missing_objects(rows: pd.DataFrame, parts: list[Part]) -> pd.DataFrame:
    """A relation that never has an object is unary. In any other, a row without one is broken."""
    blank = is_blank(rows["object"])
    if not blank.any():
        return rows
    codes, relations = rows["relation"].factorize()
    binary = np.bincount(codes[~blank], minlength=len(relations)) > 0
    broken = blank & binary[codes]
    for number, part in enumerate(parts):
        positions = rows["row"].to_numpy()[broken & (rows["part"].to_numpy() == number)]
        part.skipped.extend(part.grid.skips(np.unique(positions), "no object"))
    return rows[~broken] if broken.any() else rows


def _index(rows: pd.DataFrame) -> Facts:
    context = [name for name in rows.columns if name.startswith(_CONTEXT)]
    (ids,), relations = encode([rows["relation"]])
    facts = Facts.from_relation_ids(rows, ids, relations, are_kb(relations, ids, rows), context)
    features = facts.context.assign(feature=facts.context["feature"].str.removeprefix(_CONTEXT))
    return replace(facts, context=features)


def _no_facts(sources: Sequence[Source], parts: list[Part], usable: int) -> UnischemaError:
    names = ", ".join(map(name_of, sources))
    skipped = [skip for part in parts for skip in part.skipped]
    if usable:
        cause = "every row is labelled false or marked as test. Add facts to learn from"
    elif skipped:
        cause = (
            f"every row was skipped (line {skipped[-1][0]}: {skipped[-1][1]}). Check the columns"
        )
    else:
        cause = "it is empty. Give a subject, a relation and an object in each row"
    return UnischemaError(f"There are no facts in {names}: {cause}.")
