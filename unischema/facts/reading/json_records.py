"""JSON and JSON Lines. Numbers keep their spelling, so `3.10` stays `3.10`."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, islice
from typing import Any

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.frames import from_lines
from unischema.facts.reading.grid import Grid, Skip
from unischema.facts.reading.names import NAME_KEYS
from unischema.facts.reading.options import OptionsOf
from unischema.facts.reading.sources import Upload
from unischema.facts.reading.vocabulary import heading_key, is_name, role_of

_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode
_OPENING = re.compile(rb'\s*(\{\s*"[^\n]*?"\s*:|\[\s*(\{\s*"|\[\s*["\d]|"[^\n]*\]\s*(\n|$)))')
_EMPTY = re.compile(rb"\s*(\Z|//|#)")
"""An empty line, or a comment."""
_BATCH = 50_000
"""Records are turned into columns this many at a time, as dictionaries take far more memory."""


def looks_like_json(data: bytes) -> bool:
    return bool(_OPENING.match(data[:10_000]))


def read_json(file: Upload, data: bytes, options: OptionsOf) -> list[Grid]:
    """`data` is the file's text. In a JSON document, a record's position stands for its line."""
    limits.ROWS.check(data.count(b"{"), file.name)
    top = list(islice(filter(bytes.strip, io.BytesIO(data)), 2))
    if file.suffix in (".jsonl", ".ndjson") or (len(top) == 2 and _record(top[0])):
        limits.count_lines(data, file.name)
        lines = (
            (at, line) for at, line in enumerate(io.BytesIO(data), 1) if not _EMPTY.match(line)
        )
        records = ((at, _record(line) or line.decode().strip()) for at, line in lines)
        if not (grid := _grid(file.name, "JSON Lines", records, options)).cells.empty:
            return [grid]
    try:
        tables = dict(_tables(_parse(data.decode()), file.name))
    except (ValueError, RecursionError) as error:
        raise UnischemaError(f"{file.name} is not valid JSON ({error}). Mend it there.") from error
    return [
        _grid(name if len(tables) > 1 else file.name, "JSON", enumerate(records, 1), options)
        for name, records in tables.items()
    ]


def _record(line: bytes) -> dict[str, Any] | list[Any] | None:
    try:
        record = _parse(line.decode().rstrip().removesuffix(","))
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict | list) else None


def _tables(value: Any, name: str) -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in a document, in the layouts that pandas and web services write."""
    if isinstance(value, list):
        yield name, [item if isinstance(item, dict | list) else [item] for item in value]
    elif not isinstance(value, dict):
        return
    elif isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        yield name, [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    elif _is_fact(value):
        columns = list(value.values())
        if all(isinstance(column, list) for column in columns):
            yield name, [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
        elif all(isinstance(one, dict) and one.keys().isdisjoint(NAME_KEYS) for one in columns):
            yield name, [{key: value[key].get(row) for key in value} for row in columns[0]]
        else:
            yield name, [value]
    elif all(isinstance(item, dict) and _is_fact(item) for item in value.values()):
        yield name, list(value.values())
    else:
        inner = [
            table
            for key, item in value.items()
            if isinstance(item, dict)
            or (isinstance(item, list) and item and isinstance(item[0], dict | list))
            for table in _tables(item, f"{name}/{key}")
        ]
        yield from inner or [(name, [value])]


def _is_fact(record: dict[str, Any]) -> bool:
    return len({found[0] for found in map(role_of, record) if found and is_name(found[0])}) > 1


def _grid(name: str, format: str, records: Iterable[tuple[int, Any]], options: OptionsOf) -> Grid:
    """Records are objects with keys, or else lists of cells: whichever comes first."""
    frames: list[pd.DataFrame] = []
    skipped: list[Skip] = []
    spelt: dict[str, str] = {}
    form = None
    for batch in map(dict, batched(records, _BATCH, strict=False)):
        form = form or next((type(one) for one in batch.values() if not isinstance(one, str)), None)
        for line in [line for line, record in batch.items() if type(record) is not form]:
            skipped.append((line, "not a JSON record like the others", str(batch.pop(line))))
        if form is dict:
            keys = dict.fromkeys(key for record in batch.values() for key in record)
            # Keys that differ only in case or spacing are one column, under the first spelling.
            heading = {key: spelt.setdefault(heading_key(key) or key, key) for key in keys}
            if any(key != first for key, first in heading.items()):
                batch = {at: {heading[key]: one[key] for key in one} for at, one in batch.items()}
        limits.COLUMNS.check(max(len(spelt), *map(len, batch.values()), 0), name)
        frames.append(pd.DataFrame(list(batch.values()), index=list(batch)))
        limits.check_shape(sum(map(len, frames)), max(frame.shape[1] for frame in frames), name)
    grid = from_lines(name, format, pd.concat(frames or [pd.DataFrame()]), options(name))
    return replace(grid, skipped=grid.skipped + skipped)
