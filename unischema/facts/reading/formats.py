"""Which format a file has, told by its content before its name, and the tables in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.archive import kind_of
from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.delimited import read_delimited
from unischema.facts.reading.encoding import as_utf8
from unischema.facts.reading.grid import Grid, Hints, names_a_triple
from unischema.facts.reading.names import text_column
from unischema.facts.reading.records import looks_like_json, read_json
from unischema.facts.reading.sources import ZIP, Source, Upload, name_of, unpack
from unischema.facts.reading.stored import stored_rows

if TYPE_CHECKING:
    from unischema.facts.reading.rdf import Graphs

_RDF = ("nt", "nq", "ttl", "trig", "n3", "rdf")
_JSON = ("json", "jsonl", "ndjson")
EXTENSIONS = (
    "csv",
    "tsv",
    "tab",
    "txt",
    "xlsx",
    "xls",
    "ods",
    "parquet",
    "facts",
    *_JSON,
    *_RDF,
    "gz",
    "zip",
)
"""The usual endings of the files that can be read."""

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_TURTLE = re.compile(
    rb"(?:\s|#[^\n]*\n)*+(?:@prefix\s|@base\s|(?i:prefix) +\S*: *<"
    rb"|(?:<[^>\s]+>|_:\S+)[ \t]+<[^>\s]+>[ \t]+[^\n]*\.[ \t]*(?:\n|$))"
)
_PAPERWORK = re.compile(
    r"(?i)/(readme|licen[cs]e|copying|changelog)[^/]*$|\.(md|pdf|png|jpe?g|html?|py|docx)$"
)


class Reader:
    """Reads the sources of one load."""

    def __init__(self) -> None:
        self.passed_over: list[str] = []
        """Members of archives that are plainly not tables."""
        self._graphs: Graphs | None = None

    def grids(self, sources: Sequence[tuple[Source, Hints]]) -> Iterator[tuple[int, Grid]]:
        """Every table with the position of its source. Graphs come last, once all are known."""
        owners: list[int] = []
        for position, (source, hints) in enumerate(sources):
            if isinstance(source, pd.DataFrame):
                yield position, _from_frame(name_of(source), "pandas", source).tidied()
                continue
            for file in unpack(source):
                if file.name.startswith(f"{name_of(source)}/") and _PAPERWORK.search(file.name):
                    self.passed_over.append(file.name)
                    continue
                for grid in self._read(file, hints):
                    if grid is None:
                        owners.append(position)
                    else:
                        yield position, grid.tidied()
        if self._graphs:
            yield from zip(owners, self._graphs.grids(), strict=True)

    def _read(self, file: Upload, hints: Hints) -> Iterator[Grid | None]:
        """The tables of a file; None holds the place of a graph."""
        if kind_of(file.data):
            yield _from_frame(file.name, "unischema", stored_rows(file))
        elif file.data.startswith((ZIP, _OLD_EXCEL)):
            from unischema.facts.reading.sheets import read_sheets

            yield from read_sheets(file, hints)
        elif file.suffix == ".parquet" or file.data[:4] == file.data[-4:] == b"PAR1":
            yield _from_frame(file.name, "Parquet", _read_parquet(file))
        else:
            data, encoding = as_utf8(file)
            for grid in self._read_text(file, _unfenced(data), hints):
                yield (
                    replace(grid, format=f"{grid.format}, {encoding}")
                    if grid and encoding
                    else grid
                )

    def _read_text(self, file: Upload, data: bytes, hints: Hints) -> Iterator[Grid | None]:
        if not data or data.isspace():
            yield Grid(file.name, "text", pd.DataFrame(), None)
        elif file.suffix[1:] in _RDF or _TURTLE.match(data[:100_000]):
            from unischema.facts.reading.rdf import Graphs

            self._graphs = self._graphs or Graphs()
            self._graphs.add(file.name, data, file.suffix[1:] if file.suffix[1:] in _RDF else "ttl")
            yield None
        elif file.suffix[1:] in _JSON or looks_like_json(data):
            yield from read_json(file, data, hints)
        else:
            yield read_delimited(file, data, hints)


def _unfenced(data: bytes) -> bytes:
    """Text pasted from Markdown, without the ``` lines around it. Line numbers stay."""
    found = re.fullmatch(rb"(?s)```\w*(\n.*\n)```\s*", data)
    return found[1] if found else data


def _from_frame(name: str, format: str, frame: pd.DataFrame) -> Grid:
    limits.check_shape(*frame.shape, name)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    if levels:
        frame = frame.reset_index(levels)
    header = [str(heading) for heading in frame.columns]
    columns = {at: text_column(frame.iloc[:, at]).array for at in range(len(header))}
    cells = pd.DataFrame(columns, index=pd.RangeIndex(1, len(frame) + 1))
    if header != [str(at) for at in range(len(header))]:
        return Grid(name, format, cells, header)
    if len(cells) and names_a_triple(cells.iloc[0].tolist()):
        return Grid(name, format, cells[1:], cells.iloc[0].tolist())
    return Grid(name, format, cells, None)


def _read_parquet(file: Upload) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(file.data))
        limits.check_shape(about.num_rows, about.num_columns, file.name)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), file.name)
        # Repeated names are stored once, so their full size shows only in the dictionaries.
        table = parquet.ParquetFile(
            pa.BufferReader(file.data), read_dictionary=about.schema.names
        ).read()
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
