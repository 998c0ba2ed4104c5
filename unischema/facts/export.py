"""Frames as files for other programs. Names stay text, and read back as the same names."""

import io
import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.errors import UnischemaError
from unischema.facts.reading.delimited import FORMULA
from unischema.facts.reading.quoting import ESCAPED

XLSX_ROWS = 1_048_575
"""The most rows that a sheet holds below its header."""
_XLSX_CELL_LENGTH = 32_767
_BATCH = 200_000
_JSON: dict[str, Any] = {"orient": "records", "force_ascii": False, "double_precision": 15}


def write_tsv(frame: pd.DataFrame, stream: IO[bytes], header: bool = True) -> None:
    """Unquoted UTF-8. Names hold no tabs or line breaks; in other text they become a space."""
    for batch in _batches(frame, header):
        cells = [_tsv_cells(column) for column in batch]
        stream.write(_lines(cells, "\t", "\n"))


def to_tsv(frame: pd.DataFrame, header: bool = True) -> bytes:
    stream = io.BytesIO()
    write_tsv(frame, stream, header)
    return stream.getvalue()


def write_csv(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    """CSV for spreadsheets, with an apostrophe before text that would be run as a formula.

    The byte-order mark tells Excel the encoding, and tells the reader to drop those apostrophes.
    """
    stream.write("\ufeff".encode())
    for batch in _batches(frame, header=True):
        stream.write(_lines([_csv_cells(column) for column in batch], ",", "\r\n"))


def to_csv(frame: pd.DataFrame) -> bytes:
    stream = io.BytesIO()
    write_csv(frame, stream)
    return stream.getvalue()


def write_json(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    """A list with an object for each row."""
    stream.write(frame.to_json(indent=1, **_JSON).encode())


def write_json_lines(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    for start in range(0, len(frame), _BATCH):
        stream.write(frame.iloc[start : start + _BATCH].to_json(lines=True, **_JSON).encode())


def to_xlsx(frame: pd.DataFrame) -> bytes:
    """One sheet, in which text is always text and numbers are numbers."""
    import xlsxwriter

    if len(frame) > XLSX_ROWS:
        raise UnischemaError(
            f"A sheet holds {XLSX_ROWS:,} rows, and there are {len(frame):,}. Choose CSV instead."
        )
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        # The text format keeps a name from turning into a formula or a date when it is edited.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for at, (heading, column) in enumerate(frame.items()):
            values = column.astype(object).where(column.notna(), None).tolist()
            longest = max(len(str(value)) for value in [heading, *values[:100]])
            sheet.set_column(at, at, min(longest + 2, 60))
            sheet.write_string(0, at, str(heading), bold)
            for row, value in enumerate(values, 1):
                if isinstance(value, bool):
                    sheet.write_boolean(row, at, value)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, at, value)
                elif value is not None:
                    cell = str(value)[:_XLSX_CELL_LENGTH]
                    if cell.startswith("<r>") and cell.endswith("</r>"):
                        # xlsxwriter would copy this into the file as its own markup.
                        sheet.write_rich_string(row, at, cell[0], cell[1], cell[2:], text)
                    else:
                        sheet.write_string(row, at, cell, text)
    return stream.getvalue()


def to_projector(vectors: np.ndarray, labels: pd.DataFrame) -> tuple[bytes, bytes]:
    """The Embedding Projector's vectors and metadata files, for (n, dim) vectors and n labels."""
    if len(vectors) != len(labels):
        raise ValueError("each vector needs one row of labels")
    # The Projector expects a header only above two or more columns.
    return to_tsv(pd.DataFrame(vectors), header=False), to_tsv(labels, header=labels.shape[1] > 1)


def _batches(frame: pd.DataFrame, header: bool) -> Iterator[list[pd.Series]]:
    if header:
        yield [pd.Series([str(heading)], dtype="str") for heading in frame.columns]
    for start in range(0, len(frame), _BATCH):
        yield [column for _, column in frame.iloc[start : start + _BATCH].items()]


def _as_text(column: pd.Series) -> pa.Array:
    plain = column if pd.api.types.is_numeric_dtype(column) else column.astype("str")
    cells = pa.chunked_array(pa.array(plain)).combine_chunks()
    return cells.cast(pa.large_string()).fill_null("")


def _holds(cells: pa.Array, letters: bytes) -> bool:
    """A quick look that spares most columns a regular expression."""
    data = (cells.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    return any(letter in data for letter in letters)


def _tsv_cells(column: pd.Series) -> pa.Array:
    cells = pa.concat_arrays([_as_text(column)])  # a copy whose buffer holds this batch alone
    if _holds(cells, b"\t\n\r"):
        cells = pc.replace_substring_regex(cells, "[\t\n\r]+", " ")
    if _holds(cells, b'"'):
        # A name like """a""" would read back as CSV's spelling of "a", unless a space follows.
        cells = pc.replace_substring_regex(cells, f"^({ESCAPED})$", r"\1 ")
    return cells


def _csv_cells(column: pd.Series) -> pa.Array:
    cells = _as_text(column)
    if pd.api.types.is_numeric_dtype(column):
        return cells
    cells = pc.replace_substring_regex(cells, f"^({FORMULA})", r"'\1", max_replacements=1)
    quote, nothing = (pa.scalar(text, pa.large_string()) for text in ('"', ""))
    quoted = pc.binary_join_element_wise(
        quote, pc.replace_substring(cells, '"', '""'), quote, nothing
    )
    return pc.if_else(pc.match_substring_regex(cells, '[",;\t\r\n]'), quoted, cells)


def _lines(columns: list[pa.Array], separator: str, end: str) -> bytes:
    rows = pc.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))
    whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return (
        pc.binary_join(whole, pa.scalar(end, pa.large_string()))[0].as_buffer().to_pybytes()
        + end.encode()
    )
