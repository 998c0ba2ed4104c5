"""From any number of sources to one fact table, and the rows that must not be learnt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.columns import (
    AmbiguousColumns,
    Layout,
    Spec,
    distinct,
    find_layout,
    headings_in,
)
from unischema.facts.reading.formats import Reader
from unischema.facts.reading.grid import Grid, Hints, Skip
from unischema.facts.reading.names import clean_column
from unischema.facts.reading.report import Report, SourceReport
from unischema.facts.reading.rows import faults_of, is_blank, rows_of, skips
from unischema.facts.reading.sources import Source, name_of
from unischema.facts.reading.vocabulary import (
    KB_PREFIX,
    MARKED,
    PATH_PREFIX,
    PLACEHOLDERS,
    Mark,
    heading_key,
    split_of,
)
from unischema.facts.table import Facts, arguments_in
from unischema.progress import Progress, Watcher, ignore

Columns = Spec | Mapping[str, Spec] | None
"""Roles in order, as `"relation,subject,object"` or a list; or such a value by source name."""

_CONTEXT = "\0"
"""Marks context columns, whose headings could be those of roles."""


@dataclass(frozen=True, eq=False)
class Loaded:
    facts: Facts
    report: Report
    judgments: pd.DataFrame
    """`subject relation object [arg3 ...] label`: rows labelled false, and labelled test rows."""
    candidates: pd.DataFrame
    """`subject relation object [arg3 ...]`: rows marked as test, or labelled unsure."""


@dataclass(frozen=True, eq=False)
class _Part:
    grid: Grid
    layout: Layout
    context: dict[str, int]
    skipped: list[Skip]


def read_facts(*sources: Source, columns: Columns = None) -> Facts:
    """The facts of files, uploads or frames. `load` also tells what was read and left out."""
    return load(*sources, columns=columns).facts


@limits.within_memory()
def load(
    *sources: Source,
    columns: Columns = None,
    context: Sequence[str] | None = None,
    watch: Watcher = ignore,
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
    watch(Progress(f"Reading {name_of(sources[0])}", 0))
    parts, passed_over = _read_parts(sources, columns, context, watch)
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
    judged = false | (held_out & np.isin(label, (Mark.YES, Mark.NO)))
    judgments = rows.loc[judged, names].assign(label=label[judged] == Mark.YES)
    skipped = pd.DataFrame(
        [(part.grid.name, *skip) for part in parts for skip in sorted(part.skipped)],
        columns=["source", "line", "reason", "text"],
    ).astype({"source": "str", "line": "int64", "reason": "str", "text": "str"})
    report = Report(
        sources=[_describe(part) for part in parts],
        facts=len(facts),
        duplicates=len(learnt) - len(facts),
        false=int(false.sum()),
        held_out=int(held_out.sum()),
        skipped=skipped,
        passed_over=passed_over,
    )
    candidates = rows.loc[held_out, names].drop_duplicates(ignore_index=True)
    return Loaded(facts, report, judgments.drop_duplicates(ignore_index=True), candidates)


def _read_parts(
    sources: Sequence[Source], columns: Columns, context: Sequence[str] | None, watch: Watcher
) -> tuple[list[_Part], list[str]]:
    """The tables of facts in the sources, and the names of the other sheets and members."""

    def spec_for(*names: str) -> Spec | None:
        if not isinstance(columns, Mapping):
            return columns
        return next((columns[name] for name in names if name in columns), None)

    def names_of(source: Source) -> list[str]:
        return [name_of(source)] + ([] if isinstance(source, pd.DataFrame) else [str(source)])

    reader = Reader()
    hinted = [(source, Hints(headings_in(spec_for(*names_of(source))))) for source in sources]
    grids: dict[int, list[Grid]] = {position: [] for position in range(len(sources))}
    total = 0
    for position, grid in reader.grids(hinted):
        total += len(grid.cells)
        limits.ROWS.check(total, "The data")
        grids[position].append(grid)
        watch(Progress(f"Reading {grid.name}", 0.4 * position / len(sources)))

    parts, passed_over = [], reader.passed_over
    for source, tables in zip(sources, grids.values(), strict=True):
        found, errors = [], []
        for grid in tables:
            if grid.cells.empty and not grid.skipped:
                passed_over.append(grid.name)
                continue
            try:
                layout = find_layout(
                    grid, spec_for(grid.name, *names_of(source)), ("subject", "relation")
                )
                found.append(
                    _Part(grid, layout, _context_columns(grid, layout, context), list(grid.skipped))
                )
            except UnischemaError as error:
                # Beside a table of facts there are often notes, or a list of entities.
                if (
                    isinstance(error, AmbiguousColumns)
                    and grid.cells.shape[1] > 2
                    and not grid.header
                ):
                    raise
                errors.append(error)
                passed_over.append(grid.name)
        if errors and not found:
            raise errors[0]
        parts += _with_splits_from_names(found)
    if not parts:
        raise _no_facts(sources, parts, 0)
    kept = {heading_key(heading) for part in parts for heading in part.context}
    if missing := [name for name in context or () if heading_key(name) not in kept]:
        raise UnischemaError(f"There is no extra column headed {missing[0]}. Check the header.")
    return parts, passed_over


def _with_splits_from_names(parts: list[_Part]) -> list[_Part]:
    """In an archive or workbook that has `train`, the tables `test` and `valid` are held out."""
    splits = [split_of(PurePosixPath(part.grid.name).stem) for part in parts]
    for at, part in enumerate(parts):
        if Mark.YES in splits and splits[at] == Mark.NO and "split" not in part.layout.roles:
            column = part.grid.cells.shape[1]
            cells = part.grid.cells.copy(deep=False)
            cells[column] = "test"
            grid = replace(part.grid, cells=cells, header=[*part.grid.headings, "its name"])
            layout = replace(part.layout, roles=part.layout.roles | {"split": column})
            parts[at] = replace(part, grid=grid, layout=layout)
    return parts


def _context_columns(grid: Grid, layout: Layout, wanted: Sequence[str] | None) -> dict[str, int]:
    headings = distinct(grid.headings)
    if wanted is not None:
        keys = set(map(heading_key, wanted))
        return {name: at for at, name in enumerate(headings) if heading_key(name) in keys}

    def is_like_an_id(cells: pd.Series) -> bool:
        filled = cells[~is_blank(cells)].head(100_000)
        return filled.empty or (len(filled) >= 10 and filled.nunique() > 0.9 * len(filled))

    chosen = layout.why == "as given"
    return {headings[at]: at for at in layout.extra if chosen or not is_like_an_id(grid.cells[at])}


def _usable_rows(part: _Part, number: int) -> pd.DataFrame:
    """The rows of a table that can state a fact, with where each came from."""
    rows = rows_of(part.grid, part.layout)
    bad = np.zeros(len(rows), bool)
    for reason, which in faults_of(rows).items():
        if which.any():
            part.skipped.extend(skips(part.grid, which & ~bad, reason))
            bad |= which
    for heading, at in part.context.items():
        rows[_CONTEXT + heading] = clean_column(part.grid.cells[at]).array
    rows = rows.reset_index(drop=True).assign(
        part=np.int32(number), row=np.arange(len(rows), dtype=np.int32)
    )
    rows = rows.drop(columns=["count", "score", "probability", "note", "tag"], errors="ignore")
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


def _without_missing_objects(rows: pd.DataFrame, parts: list[_Part]) -> pd.DataFrame:
    """A relation that never has an object is unary. In any other, a row without one is broken."""
    blank = is_blank(rows["object"])
    if not blank.any():
        return rows
    codes, relations = rows["relation"].factorize()
    binary = np.bincount(codes[~blank], minlength=len(relations)) > 0
    broken = blank & binary[codes]
    for number, part in enumerate(parts):
        positions = rows["row"].to_numpy()[broken & (rows["part"].to_numpy() == number)]
        part.skipped.extend(skips(part.grid, np.unique(positions), "no object"))
    return rows[~broken] if broken.any() else rows


def _index(rows: pd.DataFrame) -> Facts:
    context = [name for name in rows.columns if name.startswith(_CONTEXT)]
    facts = Facts.from_frame(rows.drop(columns="kind"), context)
    features = facts.context.assign(feature=facts.context["feature"].str.removeprefix(_CONTEXT))
    return replace(facts, is_kb=_are_kb(facts.relations, rows), context=features)


def _are_kb(relations: pd.Index, rows: pd.DataFrame) -> np.ndarray:
    """The kind of each relation, from the first of these signs that it has."""
    kind, is_pattern = rows["kind"].to_numpy(), rows["is_pattern"].to_numpy()
    stated = np.zeros((len(Mark), len(relations)), bool)
    in_pattern_column = np.zeros(len(relations), bool)
    if kind.any() or is_pattern.any():
        ids = pc.index_in(pa.array(rows["relation"]), pa.array(relations)).to_numpy()
        stated[kind, ids] = True
        in_pattern_column[ids[is_pattern]] = True
    prefixed = np.asarray(relations.str.startswith(KB_PREFIX))
    has_placeholders = re.compile(PLACEHOLDERS).search
    signs = [
        (stated[Mark.YES], True),
        (stated[Mark.NO], False),
        (prefixed, True),
        (np.asarray(relations.str.startswith(PATH_PREFIX)), False),
        (in_pattern_column, False),
        (np.array([bool(has_placeholders(name)) for name in relations.tolist()]), False),
    ]
    by_prefix = (prefixed & ~stated[Mark.YES] & ~stated[Mark.NO]).any()
    return np.select([sign for sign, _ in signs], [is_kb for _, is_kb in signs], not by_prefix)


def _describe(part: _Part) -> SourceReport:
    headings = part.grid.headings
    in_order = sorted(part.layout.roles.items(), key=lambda item: item[1])
    return SourceReport(
        name=part.grid.name,
        format=part.grid.format,
        rows=len(part.grid.cells),
        roles={role: headings[at] for role, at in in_order},
        why=part.layout.why,
        context=list(part.context),
    )


def _no_facts(sources: Sequence[Source], parts: list[_Part], usable: int) -> UnischemaError:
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
