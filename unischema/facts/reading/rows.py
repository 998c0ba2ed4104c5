"""A grid's rows under the names of their roles, cleaned, with the unusable ones set aside."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.reading import limits
from unischema.facts.reading.columns import Layout
from unischema.facts.reading.grid import Grid, Skip
from unischema.facts.reading.names import as_numbers, clean_column, clean_text
from unischema.facts.reading.vocabulary import MARKED, TRIPLE, Mark, marks
from unischema.facts.table import EVIDENCE_COLUMNS

_OFFSETS = [name for name, dtype in EVIDENCE_COLUMNS.items() if dtype != "str"]
_NUMBERS = ("count", "score", "probability")


def is_name(role: str) -> bool:
    return role in (*TRIPLE, "pattern") or role.startswith("arg")


def rows_of(grid: Grid, layout: Layout) -> pd.DataFrame:
    """A column per role, indexed by line: names, `Mark`s or numbers."""
    columns = {}
    for role, at in layout.roles.items():
        cells = grid.cells[at]
        if is_name(role):
            columns[role] = _check_lengths(clean_column(cells), grid.name).array
        elif role in MARKED:
            columns[role] = pd.array(marks(cells, role), dtype=np.int8)
        elif role in _NUMBERS:
            columns[role] = as_numbers(cells).array
        elif role in _OFFSETS:
            offsets = as_numbers(cells)
            columns[role] = offsets.where(offsets.between(0, 2**31 - 1), -1).astype("int32").array
        elif role == "sentence" and layout.roles.keys() & _OFFSETS:
            columns[role] = cells.array  # cleaning would move the words from their offsets
        else:
            columns[role] = clean_column(cells, clean_text).array
    return pd.DataFrame(columns, index=grid.cells.index)


def faults_of(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each reason why a row cannot state a fact, the rows that have it."""
    relations = [is_blank(rows[role]) for role in ("relation", "pattern") if role in rows]
    faults = {"no subject": is_blank(rows["subject"]), "no relation": np.all(relations, axis=0)}
    if "arg3" in rows:
        faults["no object"] = is_blank(rows["object"]) & ~is_blank(rows["arg3"])
    expected = {"label": "true or false", "split": "train or test", "kind": "kb or text"}
    for role in [role for role in MARKED if role in rows]:
        faults[f"the {role} is not {expected[role]}"] = rows[role].to_numpy() == Mark.UNKNOWN
    if "count" in rows:
        faults["a count of 0"] = (rows["count"] <= 0).to_numpy()
    if "object" in rows and len(rows) > 1:
        last = rows[-1:]
        total = last["subject"].str.fullmatch(r"(?i)(grand )?total:?|sum:?").item()
        numbers = (
            last[role].str.fullmatch(r"[0-9., ]*").item()
            for role in rows
            if is_name(role) and role != "subject"
        )
        if total and all(numbers) and is_blank(last["object"]).item():
            faults["a total below the table"] = np.arange(len(rows)) == len(rows) - 1
    return faults


def skips(grid: Grid, which: np.ndarray, reason: str) -> list[Skip]:
    """The rows of `grid` at a mask or at positions, unless they hold nothing but spaces."""
    cells = grid.cells.iloc[which]
    texts = map("\t".join, zip(*(cells[at].tolist() for at in cells.columns), strict=True))
    return [
        (line, reason, text) for line, text in zip(cells.index, texts, strict=True) if text.strip()
    ]


def is_blank(names: pd.Series) -> np.ndarray:
    return (names == "").to_numpy()


def _check_lengths(names: pd.Series, source: str) -> pd.Series:
    if (pc.max(pc.binary_length(pa.array(names))).as_py() or 0) > limits.NAME_LENGTH.most:
        lengths = names.str.len()
        limits.NAME_LENGTH.check(lengths.max(), f"Line {lengths.idxmax()} of {source}")
    return names
