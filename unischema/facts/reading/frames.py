"""Tables whose cells have types: pandas frames, Parquet files and parsed JSON."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid
from unischema.facts.reading.names import text_column
from unischema.facts.reading.options import Options
from unischema.facts.reading.sources import Upload
from unischema.facts.reading.vocabulary import heading_key, is_name, role_of


def as_frame(rows: Any) -> pd.DataFrame:
    """A frame, an array or a list of rows."""
    if isinstance(rows, np.ndarray) and rows.ndim != 2 and not rows.dtype.names:
        raise UnischemaError(f"The array has the shape {rows.shape}. Give it a row for each fact.")
    # As objects, integers keep their digits beside a missing value.
    return pd.DataFrame(rows, dtype=object if isinstance(rows, list) else None)


def from_frame(name: str, format: str, frame: pd.DataFrame, options: Options) -> Grid:
    """A row's position stands for its line."""
    limits.check_shape(*frame.shape, name)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    return from_lines(name, format, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), options)


def from_lines(name: str, format: str, frame: pd.DataFrame, options: Options) -> Grid:
    """A frame that is indexed by line. A cell that lists several names gives a row for each."""
    header = [str(heading) for heading in frame.columns]
    frame = frame.set_axis(range(len(header)), axis="columns")
    for at, heading in enumerate(header):
        role = role_of(heading)
        holds_names = is_name(role[0]) if role else heading_key(heading) in ("alias", "aliases")
        if holds_names and frame[at].dtype == object:
            frame = _exploded(frame, at, name)
    cells = pd.DataFrame({at: text_column(frame[at]).array for at in frame}, index=frame.index)
    if header == [str(at) for at in range(len(header))]:
        return Grid.of_cells(name, format, cells, options)
    return Grid(name, format, cells, header, keyed=True)


def _exploded(frame: pd.DataFrame, column: int, name: str) -> pd.DataFrame:
    lists = [
        cell if isinstance(cell, list | np.ndarray) and len(cell) else [cell]
        for cell in frame[column]
    ]
    counts = [len(cells) for cells in lists]
    limits.check_shape(sum(counts), frame.shape[1], name)
    longer = frame.iloc[np.repeat(np.arange(len(frame)), counts)].copy()
    longer[column] = np.fromiter((cell for cells in lists for cell in cells), object)
    return longer


def read_parquet(file: Upload) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(file.data))
        limits.check_shape(about.num_rows, about.num_columns, file.name)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), file.name)
        # Repeated names are stored once, so their full size shows only in the dictionaries.
        flat = [column.name for column in about.schema if column.path == column.name]
        table = parquet.ParquetFile(pa.BufferReader(file.data), read_dictionary=flat).read()
        size = sum(
            pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
            for column in table.columns
            if pa.types.is_dictionary(column.type)
            for chunk in column.chunks
        )
        limits.UNPACKED_BYTES.check(size, file.name)
        return table.to_pandas(integer_object_nulls=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise UnischemaError(
            f"{file.name} is not a whole Parquet file. Copy or save it again."
        ) from error
