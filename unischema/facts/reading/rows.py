"""A table's rows under the names of their roles, cleaned, with the unusable ones set aside."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.annotations import EVIDENCE_COLUMNS
from unischema.facts.reading import limits
from unischema.facts.reading.columns import Layout
from unischema.facts.reading.names import as_numbers, clean_column, clean_text
from unischema.facts.reading.vocabulary import ERROR_VALUES, EXPECTED, MARKED, Mark, is_name, marks

_OFFSETS = [name for name, dtype in EVIDENCE_COLUMNS.items() if dtype != "str"]
_NUMBERS = ("count", "score", "probability")


def rows_of(layout: Layout) -> pd.DataFrame:
    """A column per role, indexed by line: names, `Mark`s or numbers."""
    grid, columns = layout.grid, layout.columns

    def convert(role: str) -> pd.Series:
        cells = grid.cells[columns[role]]
        if is_name(role):
            return _check_lengths(clean_column(cells), grid.name)
        if role in MARKED:
            return pd.Series(marks(cells, role))
        if role in _NUMBERS:
            return as_numbers(cells)
        if role in _OFFSETS:
            offsets = as_numbers(cells)
            return offsets.where(offsets.between(0, 2**31 - 1), -1).astype("int32")
        if role == "sentence" and columns.keys() & _OFFSETS:
            return cells  # cleaning would move the words from their offsets
        return clean_column(cells, clean_text)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        converted = [column.array for column in pool.map(convert, columns)]
    return pd.DataFrame(dict(zip(columns, converted, strict=True)), index=grid.cells.index)


def faults_of(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each reason why a row cannot state a fact, the rows that have it."""
    relations = [is_blank(rows[role]) for role in ("relation", "pattern") if role in rows]
    faults = {"no subject": is_blank(rows["subject"]), "no relation": np.all(relations, axis=0)}
    faults["a spreadsheet's error value"] = has_error(rows)
    if "arg3" in rows:
        faults["no object"] = is_blank(rows["object"]) & ~is_blank(rows["arg3"])
    for role in [role for role in MARKED if role in rows]:
        faults[f"the {role} is not {EXPECTED[role]}"] = rows[role].to_numpy() == Mark.UNKNOWN
    if "count" in rows:
        faults["a count of 0"] = (rows["count"] <= 0).to_numpy()
    return faults


def has_error(rows: pd.DataFrame) -> np.ndarray:
    """The rows with a name such as `#N/A`."""
    found = np.zeros(len(rows), bool)
    for role in filter(is_name, rows.columns):
        suspects = np.flatnonzero(rows[role].str.startswith("#"))
        found[suspects] |= rows[role].iloc[suspects].isin(ERROR_VALUES).to_numpy()
    return found


def is_blank(names: pd.Series) -> np.ndarray:
    return (names == "").to_numpy()


def _check_lengths(names: pd.Series, source: str) -> pd.Series:
    if (pc.max(pc.binary_length(pa.array(names))).as_py() or 0) > limits.NAME_LENGTH.most:
        lengths = names.str.len()
        limits.NAME_LENGTH.check(lengths.max(), f"Line {lengths.idxmax()} of {source}")
    return names
