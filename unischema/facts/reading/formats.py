"""Which format a file has, told by its content before its name, and the tables in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from unischema.archive import kind_of
from unischema.facts.reading.delimited import read_delimited
from unischema.facts.reading.encoding import as_utf8
from unischema.facts.reading.frames import as_frame, from_frame, read_parquet
from unischema.facts.reading.grid import Grid
from unischema.facts.reading.json_records import looks_like_json, read_json
from unischema.facts.reading.known_layouts import NOT_FACTS
from unischema.facts.reading.options import OptionsOf
from unischema.facts.reading.rdf import Graphs, rdf_format
from unischema.facts.reading.sources import ZIP, Source, Upload, is_file, name_of, unpack
from unischema.facts.reading.stored import stored_rows

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FENCED = re.compile(rb"(?s)```\w*(\n.*\n)```\s*")
"""Text pasted from Markdown."""


def read_grids(sources: Sequence[tuple[Source, OptionsOf]]) -> Iterator[tuple[int, Grid]]:
    """Every table, with the position of its source. A file that holds none gives an empty one."""
    graphs, unnamed = Graphs(), []
    for position, (source, options) in enumerate(sources):
        name = name_of(source)
        if not is_file(source):
            yield position, from_frame(name, "Python", as_frame(source), options(name)).tidied()
            continue
        for file in unpack(source):
            is_extra = NOT_FACTS.search(file.name) and (file.name != name or len(sources) > 1)
            for grid in [_empty(file)] if is_extra else _read(file, options, graphs):
                if graphs.holds(grid):
                    unnamed.append((position, grid))
                else:
                    yield position, grid.tidied()
    # Graphs come last, so that an IRI has one name in all of them.
    yield from ((position, graphs.named(grid)) for position, grid in unnamed)


def _empty(file: Upload) -> Grid:
    return Grid(file.name, "text", pd.DataFrame(), None)


def _read(file: Upload, options: OptionsOf, graphs: Graphs) -> Iterable[Grid]:
    own = options(file.name)
    if kind_of(file.data):
        return [from_frame(file.name, "unischema", stored_rows(file), own)]
    if file.data.startswith((ZIP, _OLD_EXCEL)):
        from unischema.facts.reading.sheets import read_sheets

        return read_sheets(file, options)
    if file.suffix == ".parquet" or file.data[:4] == file.data[-4:] == b"PAR1":
        return [from_frame(file.name, "Parquet", read_parquet(file), own)]
    data, code_page = as_utf8(file, own.encoding)
    data = fenced[1] if (fenced := _FENCED.fullmatch(data)) else data
    if not data or data.isspace():
        grids = [_empty(file)]
    elif extension := rdf_format(file.suffix[1:], data):
        grids = [graphs.parse(file.name, data, extension)]
    elif file.suffix in (".json", ".jsonl", ".ndjson") or looks_like_json(data):
        grids = read_json(file, data, options)
    else:
        grids = [read_delimited(file, data, own)]
    return [replace(grid, code_page=code_page) for grid in grids]
