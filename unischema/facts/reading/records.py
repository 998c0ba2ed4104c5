"""JSON and JSON Lines. Numbers keep their spelling, so `3.10` stays `3.10`."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, product
from math import prod
from typing import Any

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, Hints, Skip
from unischema.facts.reading.sources import Upload
from unischema.facts.reading.vocabulary import TRIPLE, heading_key, role_of

_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode
_BATCH = 50_000
_NAME_KEYS = ("name", "label", "text", "value", "id")
Numbered = Iterable[tuple[int, Any]]


def looks_like_json(data: bytes) -> bool:
    return bool(
        re.match(
            rb'\s*(\{\s*"[^\n]*?"\s*:|\[\s*(\{\s*"|\[\s*["\d]|"[^\n]*\]\s*(\n|$)))', data[:10_000]
        )
    )


def read_json(file: Upload, data: bytes, hints: Hints) -> Iterator[Grid]:
    """`data` is the file's text. In a JSON document, a record's position stands for its line."""
    limits.ROWS.check(data.count(b"{"), file.name)
    if file.suffix in (".jsonl", ".ndjson") or _has_a_record_per_line(data):
        limits.count_lines(data, file.name)
        skipped: list[Skip] = []
        grid = _grid(file.name, "JSON Lines", _lines(data, skipped), hints)
        if not grid.cells.empty:
            yield replace(grid, skipped=grid.skipped + skipped)
            return
    try:
        tables = dict(_tables(_parse(data.decode()), file.name))
    except (ValueError, RecursionError) as error:
        raise UnischemaError(f"{file.name} is not valid JSON ({error}). Mend it there.") from error
    for name, records in tables.items():
        yield _grid(name if len(tables) > 1 else file.name, "JSON", enumerate(records, 1), hints)


def _has_a_record_per_line(data: bytes) -> bool:
    lines = list(islice(filter(bytes.strip, io.BytesIO(data)), 2))
    try:
        return len(lines) == 2 and isinstance(_parse(lines[0].decode()), dict | list)
    except (ValueError, RecursionError):
        return False


def _lines(data: bytes, skipped: list[Skip]) -> Numbered:
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            record = _parse(line.decode().rstrip().removesuffix(","))
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict | list):
            yield number, record
        elif line.strip():
            skipped.append((number, "not a JSON record", line.decode().strip()))


def _tables(value: Any, name: str) -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in a document, in the layouts that pandas and web services write."""
    if isinstance(value, list):
        yield name, value
    elif not isinstance(value, dict):
        return
    elif isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        yield name, [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    elif len(_roles(value)) > 1:
        columns = list(value.values())
        if all(isinstance(column, list) for column in columns):
            yield name, [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
        elif all(isinstance(column, dict) for column in columns) and not _name_in(columns[0]):
            yield name, [{key: value[key].get(row) for key in value} for row in columns[0]]
        else:
            yield name, [value]
    elif all(isinstance(item, dict) and len(_roles(item)) > 1 for item in value.values()):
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


def _roles(record: dict[str, Any]) -> set[str]:
    return {found[0] for found in map(role_of, record) if found} & {*TRIPLE, "pattern"}


def _grid(name: str, format: str, records: Numbered, hints: Hints) -> Grid:
    """Records are objects with keys, or else lists of cells."""
    records = iter(records)
    parts, rows, lines = [], [], []
    headings: dict[str, str] = {}
    while batch := list(islice(records, _BATCH)):
        named, numbers = [], []
        for line, record in batch:
            if isinstance(record, dict):
                if not record.keys() <= headings.keys():
                    _add_headings(headings, record, name)
                for flat in _flattened(record):
                    named.append({headings[key]: value for key, value in flat.items()})
                    numbers.append(line)
            else:
                rows.append(list(map(_text, record if isinstance(record, list) else [record])))
                lines.append(line)
        if named:
            parts.append(pd.DataFrame(named, index=numbers, dtype="str"))
    if not parts:
        return Grid.from_rows(name, format, rows, lines, hints)
    limits.check_shape(sum(map(len, parts)), len(set(headings.values())), name)
    cells = pd.concat(parts).astype("str").fillna("")
    texts = map("\t".join, rows)
    skipped = [
        (line, "not a record with keys", text) for line, text in zip(lines, texts, strict=True)
    ]
    header = list(cells.columns)
    return Grid(name, format, cells.set_axis(range(len(header)), axis=1), header, skipped)


def _add_headings(headings: dict[str, str], record: dict[str, Any], name: str) -> None:
    """Keys that differ only in case or spacing are one column, under the first spelling."""
    limits.COLUMNS.check(len(headings.keys() | record.keys()), name)
    spelt = {heading_key(heading): heading for heading in headings.values()}
    headings |= {key: spelt.get(heading_key(key), key) for key in record if key not in headings}


def _flattened(record: dict[str, Any]) -> Iterator[dict[str, str]]:
    """A record with text values; one for each name where it lists several objects or aliases."""
    if all(type(value) is str for value in record.values()):
        yield record
        return
    choices = [
        value if isinstance(value, list) and value and _holds_names(key) else [value]
        for key, value in record.items()
    ]
    limits.ROWS.check(prod(map(len, choices)), "A JSON record")
    for values in product(*choices):
        yield dict(zip(record, map(_text, values), strict=True))


def _holds_names(key: str) -> bool:
    return bool(_roles({key: None})) or heading_key(key) in ("alias", "aliases")


def _name_in(value: dict[str, Any]) -> str | None:
    return next((key for key in _NAME_KEYS if key in value), None)


def _text(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case list():
            return " ".join(map(_text, value))
        case dict() if key := _name_in(value):
            return _text(value[key])
    return json.dumps(value, ensure_ascii=False)
