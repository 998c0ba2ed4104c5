"""Writing facts, or any table of results, to a file in the format that its suffix names."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

import pandas as pd

from unischema import archive
from unischema.errors import UnischemaError
from unischema.facts import export
from unischema.facts.file import save_facts, save_table
from unischema.facts.table import Facts

_WRITERS: dict[str, Callable[[pd.DataFrame, IO[bytes]], object]] = {
    ".tsv": export.write_tsv,
    ".txt": export.write_tsv,
    ".csv": export.write_csv,
    ".xlsx": lambda frame, stream: stream.write(export.to_xlsx(frame)),
    ".parquet": lambda frame, stream: frame.to_parquet(stream, index=False),
    ".json": export.write_json,
    ".jsonl": export.write_json_lines,
}
SUFFIXES = (*_WRITERS, ".facts")


def write_table(
    table: Facts | pd.DataFrame, path: str | os.PathLike[str], *, sentences: bool = False
) -> None:
    """Write facts or a table of results. An earlier file stays whole until the new one is.

    Args:
        table: A data set, or a frame such as `predict` returns.
        path: The file. Its suffix names the format: `.tsv` (or `.txt`), `.csv`, `.xlsx`,
            `.parquet`, `.json`, `.jsonl` or `.facts`. Only `.facts` keeps all of a data set, with
            its sentences, aliases and attributes.
        sentences: Whether the other formats give each fact of a data set a row per sentence.

    Raises:
        UnischemaError: If the suffix is unknown or the file cannot be written.
    """
    path = Path(path).expanduser()
    check_output(path)
    if write := _WRITERS.get(path.suffix.lower()):
        with archive.replacing(path) as stream:
            write(as_frame(table, sentences=sentences), stream)
    elif isinstance(table, Facts):
        save_facts(table, path)
    else:
        save_table(table, path)


def as_frame(table: Facts | pd.DataFrame, *, sentences: bool = False) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    return table.to_frame_with_sentences() if sentences else table.to_frame()


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a file that `write_table` cannot write, or that is among or inside the `inputs`."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in SUFFIXES:
        raise UnischemaError(
            f"The name {path.name} does not tell the format. End it with one of "
            f"{', '.join(SUFFIXES)}."
        )
    archive.check_writable(path)
    if not path.exists():
        return
    if archive.kind_of(path) == "model":
        raise UnischemaError(f"{path} is a model. Choose another name.")
    places = [path, *path.absolute().parents, *path.resolve().parents]
    for given in (Path(name).expanduser() for name in inputs):
        if given.exists() and any(map(given.samefile, places)):
            raise UnischemaError(f"{path} is also read as an input. Choose another name.")
