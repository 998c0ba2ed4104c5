"""From any number of sources to one fact table, and the rows that must not be learnt."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError, UnischemaWarning
from unischema.facts.indexing import EMPTY, encode
from unischema.facts.reading import limits
from unischema.facts.reading.fact_tables import FactTable, read_tables, refuse_doubts
from unischema.facts.reading.kinds import are_kb
from unischema.facts.reading.load_report import SKIPPED_COLUMNS, Report, TableReport
from unischema.facts.reading.names import clean_column
from unischema.facts.reading.options import Columns, PerFile, ReadOptions
from unischema.facts.reading.rows import faults_of, is_blank, rows_of
from unischema.facts.reading.sources import Source, as_sources, name_of
from unischema.facts.reading.stored import is_data_set, stored_facts
from unischema.facts.reading.vocabulary import CONTEXT, Mark
from unischema.facts.table import Facts, arguments_in, fact_columns
from unischema.progress import Callback, Progress, ignore, progress_bar, watching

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
    """`subject relation object [arg3 ...]`: test rows, and those labelled unsure or not at all."""


def read_facts(
    *sources: Source | Sequence[Source],
    columns: Columns = None,
    header: PerFile[bool] = None,
    kind: PerFile[str] = None,
    split: PerFile[str] = None,
    encoding: PerFile[str] = None,
) -> Facts:
    """Read and merge facts, with a warning if rows are left out or a code page is guessed.

    Each option is one value for all files, or a dictionary of values by file name.

    Args:
        sources: Paths, uploads, frames, arrays or lists of tuples, with a fact in each row.
        columns: The role of each column, in order (`"relation,subject,object"`) or by heading
            (`"subject=Person,relation=Verb,object=Company"`).
        header: Whether the first row is a header.
        kind: `"kb"` or `"text"`, for all the relations of a file.
        split: `"train"` to learn a file whatever its name, or `"test"` to hold it out.
        encoding: The encoding of a text file, such as `"cp1250"`.

    Returns:
        The facts. `load` also returns the report, and the rows that were left out.

    >>> len(read_facts([("Oslo", "capital of", "Norway"), ("Oslo", "X lies in Y", "Norway")]))
    2
    """
    loaded = load(
        *sources, columns=columns, header=header, kind=kind, split=split, encoding=encoding
    )
    if lines := loaded.report.warnings():
        warnings.warn(" ".join(lines), UnischemaWarning, stacklevel=2)
    return loaded.facts


def as_facts(given: Facts | Source | Sequence[Source], columns: Columns = None) -> Facts:
    """Facts that are already read, or those of one source or of several."""
    return given if isinstance(given, Facts) else read_facts(given, columns=columns)


@limits.within_memory()
def preview(
    *sources: Source | Sequence[Source], **options: Unpack[ReadOptions]
) -> list[TableReport]:
    """Say how each table would be read, without refusing those that are in doubt.

    Args:
        sources: As for `read_facts`.
        options: As for `read_facts`.

    Returns:
        For each file, sheet or member of an archive, its `first_rows`, `roles` and any `doubt`.
    """
    given = [one for source in sources for one in as_sources(source)]
    return [table.report() for table in read_tables(given, options, ignore)]


@limits.within_memory()
def load(
    *sources: Source | Sequence[Source],
    watch: Callback | None = None,
    **options: Unpack[ReadOptions],
) -> Loaded:
    """Read and merge facts, and account for every row.

    Args:
        sources: As for `read_facts`.
        watch: A function that is called with the progress. By default, long work shows a bar.
        options: As for `read_facts`.

    Returns:
        The `facts` and the `report`, and as `judgments` and `candidates` the rows not to be learnt.

    >>> load([("Oslo", "capital of", "Norway")]).report.summary()[-1]
    '1 fact.'
    """
    if not (given := [one for source in sources for one in as_sources(source)]):
        raise UnischemaError("There is nothing to read. Give at least one file.")
    stored = [source for source in given if is_data_set(source)]
    others = [source for source in given if not is_data_set(source)]
    with progress_bar(watch) as watch:
        loaded = watching(partial(_load, others, options), watch) if others else None
    for source in reversed(stored):
        loaded = _with_data_set(loaded, name_of(source), stored_facts(source))
    assert loaded is not None
    return loaded


def _with_data_set(loaded: Loaded | None, name: str, facts: Facts) -> Loaded:
    """A `.facts` file is taken whole, and not read again row by row."""
    from unischema.facts.cleaning import merge  # which imports the reader

    top = facts.to_frame(slice(0))
    table = TableReport(name, "data set", len(facts), top, list(top.columns), "as saved")
    if loaded is None:
        rows = top.drop(columns="kind")
        return Loaded(facts, Report([table], **_sizes(facts)), rows.assign(label=False), rows)
    merged, report = merge(facts, loaded.facts), loaded.report
    duplicates = report.duplicates + len(facts) + len(loaded.facts) - len(merged)
    report = replace(
        report, tables=[table, *report.tables], duplicates=duplicates, **_sizes(merged)
    )
    return replace(loaded, facts=merged, report=report)


def _sizes(facts: Facts) -> dict:
    n_kb = int(facts.is_kb.sum())
    return {"facts": len(facts), "kb_relations": n_kb, "patterns": len(facts.relations) - n_kb}


def _load(sources: Sequence[Source], options: ReadOptions, watch: Callback) -> Loaded:
    watch(Progress(f"Reading {name_of(sources[0])}", 0))
    refuse_doubts(found := read_tables(sources, options, watch))
    if not (tables := [table for table in found if not table.passed_over]):
        raise _no_facts(sources, tables, 0)
    watch(Progress("Cleaning names", 0.4))
    rows = _join([_usable_rows(table, number) for number, table in enumerate(tables)])
    rows = _without_missing_objects(rows, tables)
    label, test = rows["label"].to_numpy(), rows["split"].to_numpy() == Mark.NO
    false, unsure = ((label == mark) & ~test for mark in (Mark.NO, Mark.UNSURE))
    learnt = rows[~(test | false | unsure)] if (test | false | unsure).any() else rows
    if learnt.empty:
        raise _no_facts(sources, tables, len(rows))

    watch(Progress("Indexing facts", 0.6))
    facts = _index(learnt)
    watch(Progress("Indexing facts", 1))
    names = fact_columns(rows)
    tested_true, tested_false = (test & (label == mark) for mark in (Mark.YES, Mark.NO))
    by_absence = tested_false.sum() > _MOST_FALSE_PER_TRUE * max(tested_true.sum(), 1)
    judged = false | tested_true | (tested_false & ~by_absence)
    judgments = rows.loc[judged, names].assign(label=label[judged] == Mark.YES)
    skipped = [(table.grid.name, *skip) for table in tables for skip in sorted(table.skipped)]
    report = Report(
        tables=[table.report() for table in found],
        **_sizes(facts),
        duplicates=len(learnt) - len(facts),
        false=int(false.sum()),
        held_out=int(test.sum()),
        unsure=int(unsure.sum()),
        unjudged=int(tested_false.sum()) if by_absence else 0,
        test_learnt=_n_among(rows.loc[test, names], facts),
        false_learnt=_n_among(rows.loc[false, names], facts),
        skipped=pd.DataFrame(skipped, columns=[*SKIPPED_COLUMNS]).astype(SKIPPED_COLUMNS),
    )
    candidates = rows.loc[test | unsure, names].drop_duplicates(ignore_index=True)
    return Loaded(facts, report, judgments.drop_duplicates(ignore_index=True), candidates)


def _usable_rows(table: FactTable, number: int) -> pd.DataFrame:
    """The rows of a table that can state a fact, with where each came from."""
    rows, grid = rows_of(table.layout), table.grid
    bad = np.zeros(len(rows), bool)
    for reason, which in faults_of(rows).items():
        if which.any():
            table.skipped.extend(grid.skips(which & ~bad, reason))
            bad |= which
    for at, heading in enumerate(grid.headings):
        if table.layout.roles[at] == CONTEXT:
            rows[_CONTEXT + heading] = clean_column(grid.cells[at]).array
    rows = rows.reset_index(drop=True).assign(
        **_marks(rows, table),
        table=np.int32(number),
        row=np.arange(len(rows), dtype=np.int32),
        is_pattern=False,
    )
    unused = ["count", "score", "probability", "note", "tag", "drawn", "negated"]
    rows = (rows[~bad] if bad.any() else rows).drop(columns=unused, errors="ignore")
    if "pattern" not in rows:
        return rows
    patterns = rows.assign(relation=rows["pattern"], is_pattern=True)
    if "relation" in rows:  # the row states two facts, and its kind is that of the relation
        patterns = pd.concat([rows, patterns.assign(kind=np.int8(Mark.BLANK))])
    return patterns[~is_blank(patterns["relation"])].drop(columns="pattern")


def _marks(rows: pd.DataFrame, table: FactTable) -> dict[str, np.ndarray]:
    """Each row's label, split and kind: its own, or else that of its table."""
    marks = {}
    for role in ("label", "split", "kind", "negated"):
        own = rows[role].to_numpy() if role in rows else np.zeros(len(rows), np.int8)
        marks[role] = np.where(own == Mark.BLANK, np.int8(table.marks.get(role, Mark.BLANK)), own)
    label, negated, training = marks["label"], marks.pop("negated"), marks["split"] != Mark.NO
    # Where some rows have a label, the others were not looked at, and may well be false.
    if (training & (label != Mark.BLANK)).any():
        label[training & (label == Mark.BLANK)] = Mark.UNSURE
    label[negated == Mark.YES], label[negated == Mark.UNSURE] = Mark.NO, Mark.UNSURE
    return marks


def _join(tables: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(tables, ignore_index=True)
    for name in rows.columns:
        if not all(name in table for table in tables) and rows[name].dtype == "str":
            rows[name] = rows[name].fillna("")
    return rows if "object" in rows else rows.assign(object="")


def _without_missing_objects(rows: pd.DataFrame, tables: list[FactTable]) -> pd.DataFrame:
    """A relation that never has an object is unary. In any other, a row without one is broken."""
    blank = is_blank(rows["object"])
    if not blank.any():
        return rows
    codes, relations = rows["relation"].factorize()
    binary = np.bincount(codes[~blank], minlength=len(relations)) > 0
    broken = blank & binary[codes]
    for number, positions in rows.loc[broken].groupby("table")["row"]:
        table = tables[int(str(number))]
        table.skipped.extend(table.grid.skips(np.unique(positions), "no object"))
    return rows[~broken] if broken.any() else rows


def _index(rows: pd.DataFrame) -> Facts:
    context = [name for name in rows.columns if name.startswith(_CONTEXT)]
    (ids,), relations = encode([rows["relation"]])
    facts = Facts.from_relation_ids(rows, ids, relations, are_kb(relations, ids, rows), context)
    features = facts.context.assign(feature=facts.context["feature"].str.removeprefix(_CONTEXT))
    return replace(facts, context=features)


def _n_among(rows: pd.DataFrame, facts: Facts) -> int:
    """How many of the rows state one of the facts."""
    if rows.empty:
        return 0
    names = rows[arguments_in(rows)]
    ids = np.column_stack([facts.entities.get_indexer(pd.Index(names[slot])) for slot in names])
    pairs, relations = facts.find_pairs(ids), facts.find_relations(rows["relation"])
    is_new = ((ids == EMPTY) & (names != "").to_numpy()).any(axis=1)
    known = (pairs >= 0) & (relations >= 0) & ~is_new & (ids[:, facts.arity :] == EMPTY).all(axis=1)
    return int(facts.matrix[pairs[known], relations[known]].sum()) if known.any() else 0


def _no_facts(sources: Sequence[Source], tables: list[FactTable], usable: int) -> UnischemaError:
    skipped = [skip for table in tables for skip in table.skipped]
    if usable:
        cause = "every row is false, unlabelled or a test row. Add facts to learn from"
    elif skipped:
        line, reason, _ = skipped[-1]
        cause = f"every row was skipped (line {line}: {reason}). Check the columns"
    else:
        cause = "it is empty. Give a subject, a relation and an object in each row"
    return UnischemaError(f"There are no facts in {', '.join(map(name_of, sources))}: {cause}.")
