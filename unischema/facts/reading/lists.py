"""The other tables that users bring: candidates, judgments, rankings, attributes, documents."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.drawing import WAYS
from unischema.facts.reading import limits
from unischema.facts.reading.columns import Spec, find_layout, headings_in
from unischema.facts.reading.formats import Reader
from unischema.facts.reading.grid import HEADER_AGAIN, TITLE, TOTAL, Grid, Hints
from unischema.facts.reading.layout import AmbiguousColumns, distinct
from unischema.facts.reading.names import clean_column, clean_name, clean_text
from unischema.facts.reading.rows import is_blank, rows_of
from unischema.facts.reading.sources import Source, name_of
from unischema.facts.reading.vocabulary import Mark, heading_key
from unischema.facts.table import arguments_in

_ENTITY_HEADINGS = ("entity", "entityname", "name", "subject", "entityid", "id")


@limits.within_memory()
def read_table(source: Source, headings: Collection[str] = ()) -> pd.DataFrame:
    """Any table as trimmed, composed text, indexed by line. Cells may be long and hold breaks.

    The first row below any titles is the header. With `headings`, it is so only if it has one of
    them; if not, it is data and the columns are `column 1`, `column 2`, ...
    """
    frames = []
    for grid in _grids(source, Hints(frozenset(map(heading_key, headings)), prose=True)):
        cells, names = grid.cells, grid.headings
        if grid.header is None and not headings:
            cells, names = (
                cells[1:],
                [cell or name for cell, name in zip(cells.iloc[0], names, strict=True)],
            )
        cleaned = {
            name: clean_column(cells[at], clean_text).array
            for at, name in enumerate(distinct([clean_name(name) for name in names]))
        }
        frames.append(pd.DataFrame(cleaned, index=cells.index))
    alike = [frame for frame in frames if frame.columns.equals(max(frames, key=len).columns)]
    table = pd.concat(alike)
    return table[(table != "").any(axis="columns")]


def read_candidates(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """`subject [relation] object [arg3 ...] [pattern]`: pairs to rank, or facts to score.

    `pattern` holds patterns observed for the pair, one per row. Labels and splits are ignored.
    """
    rows = _rows(source, columns, ("subject",), ("relation", "pattern"))
    if "relation" in rows and is_blank(rows["relation"]).all():  # a column left to be filled in
        rows = rows.drop(columns="relation")
    return rows.drop_duplicates(ignore_index=True)


def read_judgments(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """`subject relation object [arg3 ...] label [note] [tag] [drawn]`; an unsure label is missing.

    Rows with an empty label are not judged, and are left out.
    """
    rows = _rows(source, columns, ("subject", "relation", "label"), ("note", "tag", "drawn"))
    if "drawn" in rows:
        rows["drawn"] = rows["drawn"].str.lower().str.replace(r"[\W_]+", " ", regex=True)
        _check(rows["drawn"], "drawn", name_of(source))
    rows = rows[rows["label"] != Mark.BLANK]
    label = rows["label"].to_numpy()
    labels = pd.arrays.BooleanArray(label == Mark.YES, label == Mark.UNSURE)
    return rows.assign(label=labels).drop_duplicates(ignore_index=True)


def read_ranking(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """`subject relation object [arg3 ...] score [probability]`, in the order of the file."""
    rows = _rows(source, columns, ("subject", "relation", "score"), ("probability",))
    return rows.reset_index(drop=True)


def read_attributes(source: Source) -> pd.DataFrame:
    """`entity`, and a column for each attribute. The entity's column is named so, or is first."""
    table = read_table(source)
    if table.shape[1] < 2:
        raise UnischemaError(
            f"{name_of(source)} has one column. Give a column entity, and one for each attribute."
        )
    keys = [heading_key(heading) for heading in table.columns]
    entity = table.columns[next((keys.index(key) for key in _ENTITY_HEADINGS if key in keys), 0)]
    cleaned = {"entity": table.pop(entity)} | {name: table[name] for name in table.columns}
    table = pd.DataFrame({name: clean_column(cells).array for name, cells in cleaned.items()})
    return table[~is_blank(table["entity"])].reset_index(drop=True)


def _grids(source: Source, hints: Hints) -> list[Grid]:
    """These readers give no report, so a row that cannot be read is an error."""
    grids = [grid for _, grid in Reader().grids([(source, hints)])]
    for grid in grids:
        for line, reason, _ in grid.skipped:
            if reason not in (TITLE, HEADER_AGAIN, TOTAL):
                raise UnischemaError(f"Line {line} of {grid.name} is unusable: {reason}. Mend it.")
    if not (grids := [grid for grid in grids if not grid.cells.empty]):
        raise UnischemaError(f"{name_of(source)} has no rows. Check that it is the right file.")
    return grids


@limits.within_memory()
def _rows(
    source: Source, columns: Spec | None, needs: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    frames, errors = [], []
    # A list of pairs or of subjects has too few columns for its header to stand out.
    hints = Hints(headings_in(columns) | ({"subject"} if "relation" not in needs else set()))
    for grid in _grids(source, hints):
        try:
            layout = find_layout(grid, columns, needs)
        except AmbiguousColumns as error:
            errors.append(error.needing_header([*needs[:2], "object", *needs[2:]]))
            continue
        except UnischemaError as error:
            errors.append(error)
            continue
        rows = rows_of(grid, layout)
        if "relation" in needs and "relation" not in rows:
            rows = rows.rename(columns={"pattern": "relation"})
        # A note below the table fills one cell, and an empty row none.
        filled = np.sum([~is_blank(cells.str.strip()) for _, cells in grid.cells.items()], axis=0)
        rows = rows.loc[filled > (grid.cells.shape[1] > 2)]
        for role in needs:
            _check(rows[role], role, grid.name)
        frames.append(rows if "object" in rows else rows.assign(object=""))
    if not frames:
        raise errors[0]
    rows = pd.concat(frames)
    order = dict.fromkeys(["subject", "relation", *arguments_in(rows), *needs, *optional])
    rows = rows[[name for name in order if name in rows]]
    return rows.fillna({name: "" for name in rows.columns if rows[name].dtype == "str"})


def _check(cells: pd.Series, role: str, source: str) -> None:
    if role == "label":
        bad, fault = (cells == Mark.UNKNOWN).to_numpy(), "a label that is not 1, 0 or unsure"
    elif role == "drawn":
        bad, fault = ~cells.isin(WAYS).to_numpy(), f"a `drawn` other than {', '.join(WAYS[:-1])}"
    elif role == "score":
        bad, fault = cells.isna().to_numpy(), "a score that is not a number"
    else:
        bad, fault = is_blank(cells), f"no {role}"
    if bad.any():
        raise UnischemaError(
            f"Line {cells.index[bad][0]} of {source} has {fault}. Mend or delete it."
        )
