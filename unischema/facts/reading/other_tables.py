"""The other tables that users bring: candidates, judgments, rankings, attributes, documents."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError, UnischemaWarning
from unischema.facts.drawing import WAYS
from unischema.facts.reading import limits
from unischema.facts.reading.columns import find_layout
from unischema.facts.reading.formats import read_grids
from unischema.facts.reading.grid import HARMLESS, Grid
from unischema.facts.reading.names import clean_column, clean_name, clean_text
from unischema.facts.reading.options import Options, Spec
from unischema.facts.reading.rows import has_error, is_blank, rows_of
from unischema.facts.reading.sources import Source, name_of
from unischema.facts.reading.vocabulary import Mark, heading_key
from unischema.facts.table import arguments_in

_ENTITY_HEADINGS = ("entity", "entityname", "name", "subject", "entityid", "id")


@limits.within_memory()
def read_table(
    source: Source,
    headings: Collection[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Any table as trimmed, composed text, indexed by line. Cells may be long and hold breaks.

    The first row below any titles is the header. With `headings`, it is so only if it has one of
    them; if not, the columns are `column 1`, `column 2`, ...
    """
    keys = frozenset(map(heading_key, headings))
    options = Options(header=None if keys else True, encoding=encoding, headings=keys, prose=True)
    frames = [
        grid.cells.apply(clean_column, clean=clean_text).set_axis(
            [clean_name(heading) for heading in grid.headings], axis="columns"
        )
        for grid in _grids(source, options)
    ]
    table = pd.concat(
        frame for frame in frames if frame.columns.equals(max(frames, key=len).columns)
    )
    return table[(table != "").any(axis="columns")]


def read_candidates(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """Read pairs to rank, or facts to score. Labels and splits are ignored.

    Args:
        source: A table in any form that `read_facts` takes.
        columns: The roles of its columns, if it has no header.

    Returns:
        `subject [relation] object [arg3 ...] [pattern]`, with an observed pattern in each row.
    """
    rows = _rows(source, columns, ("subject",), ("relation", "pattern"))
    if "relation" in rows and is_blank(rows["relation"]).all():  # a column left to be filled in
        rows = rows.drop(columns="relation")
    return rows.drop_duplicates(ignore_index=True)


def read_judgments(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """Read verdicts on facts. Rows with an empty label are not judged, and are left out.

    Args:
        source: A table in any form that `read_facts` takes.
        columns: The roles of its columns, if it has no header.

    Returns:
        `subject relation object [arg3 ...] label [note] [tag] [drawn]`; an unsure label is missing.
    """
    rows = _rows(source, columns, ("subject", "relation", "label"), ("note", "tag", "drawn"))
    if "drawn" in rows:
        rows["drawn"] = (
            rows["drawn"].str.lower().str.replace(r"[\W_]+", " ", regex=True).str.strip()
        )
        fault = f"a `drawn` other than {', '.join(WAYS[:-1])}"
        _check(rows, ~rows["drawn"].isin(WAYS).to_numpy(), fault, name_of(source))
    rows = rows[rows["label"] != Mark.BLANK]
    label = rows["label"].to_numpy()
    labels = pd.arrays.BooleanArray(label == Mark.YES, label == Mark.UNSURE)
    return rows.assign(label=labels).drop_duplicates(ignore_index=True)


def read_ranking(source: Source, columns: Spec | None = None) -> pd.DataFrame:
    """Read another system's scored facts.

    Args:
        source: A table in any form that `read_facts` takes.
        columns: The roles of its columns, if it has no header.

    Returns:
        `subject relation object [arg3 ...] score [probability]`, in the order of the file.
    """
    rows = _rows(source, columns, ("subject", "relation", "score"), ("probability",))
    return rows.reset_index(drop=True)


def read_attributes(source: Source) -> pd.DataFrame:
    """Read what is known of entities, such as their types.

    Args:
        source: A table with a header. The entities are in the column `entity`, or else the first.

    Returns:
        `entity`, and a column for each attribute.
    """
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


def _grids(source: Source, options: Options) -> list[Grid]:
    """These readers give no report, so a row that cannot be read is an error."""
    grids = [grid for _, grid in read_grids([(source, lambda _: options)])]
    for grid in grids:
        for line, reason, _ in grid.skipped:
            if reason not in HARMLESS:
                raise UnischemaError(f"Line {line} of {grid.name} is unusable: {reason}. Mend it.")
        if grid.code_page and not options.encoding:
            note = f"{grid.name} was read as {grid.code_page.name}. Check its accents."
            warnings.warn(note, UnischemaWarning, stacklevel=2)
    if not (grids := [grid for grid in grids if not grid.cells.empty]):
        raise UnischemaError(f"{name_of(source)} has no rows. Check that it is the right file.")
    return grids


@limits.within_memory()
def _rows(
    source: Source, columns: Spec | None, needs: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    # A list of pairs or of subjects has too few columns for its header to stand out.
    options = Options(
        columns, headings=frozenset([] if "relation" in needs else ["subject", "object"])
    )
    layouts = [find_layout(grid, options, needs) for grid in _grids(source, options)]
    if all(layout.doubt for layout in layouts):
        header = ",".join([*needs[:2], "object", *needs[2:]])
        raise UnischemaError(
            f"Cannot tell the columns of {layouts[0].grid.name}: {layouts[0].doubt}. "
            f"Give it a header such as {header}."
        )
    frames = []
    for layout in (layout for layout in layouts if not layout.doubt):
        rows, cells, name = rows_of(layout), layout.grid.cells, layout.grid.name
        if "relation" in needs and "relation" not in rows:
            rows = rows.rename(columns={"pattern": "relation"})
        # A note below the table fills one cell, and an empty row none.
        filled = np.sum([~is_blank(column.str.strip()) for _, column in cells.items()], axis=0)
        rows = rows.loc[filled > (cells.shape[1] > 2)]
        _check(rows, has_error(rows), "a spreadsheet's error value", name)
        for role in needs:
            if role == "label":
                _check(rows, rows[role] == Mark.UNKNOWN, "a label that is not 1, 0 or unsure", name)
            elif role == "score":
                _check(rows, rows[role].isna(), "a score that is not a number", name)
            else:
                _check(rows, is_blank(rows[role]), f"no {role}", name)
        frames.append(rows if "object" in rows else rows.assign(object=""))
    rows = pd.concat(frames)
    order = dict.fromkeys(["subject", "relation", *arguments_in(rows), *needs, *optional])
    rows = rows[[name for name in order if name in rows]]
    return rows.fillna({name: "" for name in rows.columns if rows[name].dtype == "str"})


def _check(rows: pd.DataFrame, bad: np.ndarray | pd.Series, fault: str, source: str) -> None:
    if bad.any():
        raise UnischemaError(
            f"Line {rows.index[bad][0]} of {source} has {fault}. Mend or delete it."
        )
