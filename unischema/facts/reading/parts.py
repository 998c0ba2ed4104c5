"""The tables of facts among the sources of a load, each with the roles of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.columns import Spec, find_layout, headings_in
from unischema.facts.reading.formats import Reader
from unischema.facts.reading.grid import Grid, Hints, Skip
from unischema.facts.reading.layout import AmbiguousColumns, Layout, distinct
from unischema.facts.reading.report import SourceReport
from unischema.facts.reading.rows import is_blank
from unischema.facts.reading.sources import Source, name_of
from unischema.facts.reading.vocabulary import (
    Mark,
    heading_key,
    split_of,
)
from unischema.progress import Callback, Progress

Columns = Spec | Mapping[str, Spec] | None
"""Roles in order, as `"relation,subject,object"` or a list; or such a value by source name."""


@dataclass(frozen=True, eq=False)
class Part:
    grid: Grid
    layout: Layout
    context: dict[str, int]
    skipped: list[Skip]


def read_parts(
    sources: Sequence[Source], columns: Columns, context: Sequence[str] | None, watch: Callback
) -> tuple[list[Part], list[str]]:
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
                    Part(grid, layout, _context_columns(grid, layout, context), list(grid.skipped))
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
    kept = {heading_key(heading) for part in parts for heading in part.context}
    if missing := [name for name in context or () if heading_key(name) not in kept]:
        raise UnischemaError(f"There is no extra column headed {missing[0]}. Check the header.")
    return parts, passed_over


def _with_splits_from_names(parts: list[Part]) -> list[Part]:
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


def describe(part: Part) -> SourceReport:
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
