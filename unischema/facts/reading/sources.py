"""What can be read, and the bytes of a path, a pipe, an upload or an archive."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeGuard

import numpy as np
import pandas as pd

from unischema.archive import kind_of
from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.names import as_name

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_BLOCK = 1 << 22
_MAX_NESTING = 3


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory, such as an upload or pasted text.

    Attributes:
        name: What reports call it. Its suffix may tell the format, and it is never opened.
        data: Its bytes.
    """

    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


File = str | os.PathLike[str] | Upload
Source = File | pd.DataFrame | np.ndarray | Sequence[tuple[Any, ...] | list[Any] | dict[str, Any]]
"""A path, an upload, a frame, an array or a list of rows."""


def is_file(source: object) -> TypeGuard[File]:
    return isinstance(source, str | os.PathLike | Upload)


def as_sources(given: Source | Iterable[Source]) -> list[Source]:
    """One source, or each of several. A list of rows is one."""
    if is_file(given) or isinstance(given, pd.DataFrame | np.ndarray):
        return [given]
    if isinstance(given, dict | bytes) or not isinstance(given, Iterable):
        raise UnischemaError(
            f"Cannot read a value of type {type(given).__name__}. Give a path, a frame, an array "
            "or a list of tuples."
        )
    items: list[Any] = list(given)
    are_rows = all(isinstance(item, tuple | list | dict | np.ndarray) for item in items)
    return [items] if are_rows else [source for item in items for source in as_sources(item)]


def name_of(source: Source) -> str:
    if not is_file(source):
        return "data frame" if isinstance(source, pd.DataFrame) else "the rows"
    return source.name if isinstance(source, Upload) else as_name(Path(source).name)


def path_of(source: Source) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else ""


def unpack(source: File) -> Iterator[Upload]:
    """The files in a source: itself, or the members of a zip or gzip, named `archive/member`.

    Office documents are zips too, and are left whole.
    """
    file = source if isinstance(source, Upload) else _read(Path(source))
    limits.FILE_BYTES.check(len(file.data), file.name)
    unpacked = 0

    def spend(size: int) -> None:
        nonlocal unpacked
        unpacked += size
        limits.UNPACKED_BYTES.check(unpacked, file.name)

    def members(packed: Upload, depth: int) -> Iterator[Upload]:
        if not packed.data.startswith((ZIP, GZIP)) or kind_of(packed.data):
            yield packed
        elif depth == _MAX_NESTING:
            raise UnischemaError(f"{file.name} has archives within archives. Unpack it first.")
        elif packed.data.startswith(GZIP):
            # A gzip's stated size wraps around at 4 GB, so measure it without keeping it.
            for block in _blocks(gzip.GzipFile(fileobj=io.BytesIO(packed.data))):
                spend(len(block))
            name = packed.name[:-3] if packed.suffix == ".gz" else packed.name
            yield from members(Upload(name, gzip.decompress(packed.data)), depth + 1)
        else:
            archive = zipfile.ZipFile(io.BytesIO(packed.data))
            limits.MEMBERS.check(len(archive.infolist()), file.name)
            spend(sum(entry.file_size for entry in archive.infolist()))
            if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
                yield packed
                return
            for entry in filter(_is_content, archive.infolist()):
                with archive.open(entry) as stream:
                    data = stream.read(entry.file_size)
                yield from members(Upload(f"{packed.name}/{entry.filename}", data), depth + 1)

    try:
        yield from members(file, 0)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise UnischemaError(
            f"Cannot unpack {file.name}: it is cut short, damaged or has a password. "
            "Copy or save it again."
        ) from error


def _read(path: Path) -> Upload:
    try:
        with path.expanduser().open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            limits.FILE_BYTES.check(size, path.name)
            if size:
                return Upload(name_of(path), stream.read())
            piped = io.BytesIO()
            for block in _blocks(stream):
                limits.FILE_BYTES.check(piped.tell() + len(block), path.name)
                piped.write(block)
            return Upload(name_of(path), piped.getvalue())
    except OSError as error:
        raise UnischemaError(f"Cannot open {path}: {error.strerror}. Check the path.") from error


def _blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: stream.read(_BLOCK), b"")


def _is_content(entry: zipfile.ZipInfo) -> bool:
    """Not a folder, nor one of the hidden files that desktops add."""
    parts = PurePosixPath(entry.filename).parts
    return not entry.is_dir() and not any(
        part.startswith((".", "__MACOSX", "~$")) for part in parts
    )
