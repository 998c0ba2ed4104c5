"""The container of stored data sets and models: a zip of one JSON header and plain arrays.

Nothing in it is pickled, so opening a file runs no code.
"""

import io
import json
import math
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from unischema.errors import UnischemaError

Stored = Mapping[str, Any]
"""JSON values, numeric arrays, CSR arrays, indexes of names and frames, nested in dictionaries."""

DAMAGED = "damaged"
_HEADER = "header.json"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    path = Path(os.path.realpath(path))  # a link stays a link
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():  # before any content, which may be private
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise UnischemaError(
            f"Cannot write {path.name}: {error.strerror}. Check the folder and its free space."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def is_draft(path: Path) -> bool:
    """Whether `replacing` made this file, and has not finished it."""
    return bool(re.fullmatch(r"\.[0-9a-f]{16}\.part", path.name))


def write(path: Path, kind: str, version: int, content: Stored) -> None:
    """Store `content` atomically, marked as a `kind` of file in format `version`."""
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        header = {"format": f"unischema {kind}", "version": version}
        # A bare ZipInfo has a fixed date, so equal content gives equal bytes.
        archive.writestr(
            zipfile.ZipInfo(_HEADER), json.dumps(header | {"content": _pack(content, archive)})
        )


def read[T](source: Path | IO[bytes], kind: str, version: int, build: Callable[[Stored], T]) -> T:
    """Open what `write` stored and `build` an object from it; any flaw is one clear error."""
    name = getattr(source, "name", "The file") or source
    try:
        with zipfile.ZipFile(source) as archive:
            # Entries are never compressed, which bounds the memory by the file's size.
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                raise ValueError("compressed entry")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != f"unischema {kind}":
                raise ValueError("another format")
            if header["version"] > version:
                raise UnischemaError(
                    f"{name} has {kind} format {header['version']}, and this release reads up to "
                    f"format {version}. Upgrade unischema to open it."
                )
            return build(_unpack(header["content"], archive))
    except UnischemaError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UnischemaError(f"Cannot open {name}: {error.strerror}. Check the path.") from error
    except Exception as error:  # a damaged file can fail in any layer between zip and `build`
        raise UnischemaError(
            f"{name} is not a whole unischema {kind} file: it is cut short, damaged or of another "
            "kind. Copy or save it again."
        ) from error


def kind_of(source: Path | bytes) -> str | None:
    """The `kind` that `write` gave a file, `DAMAGED` if that is lost, or None for other files."""
    with suppress(OSError):  # whoever opens it next says why that fails
        if isinstance(source, bytes):
            return _kind_in(io.BytesIO(source))
        if source.expanduser().is_file():  # reading a pipe would empty it
            with source.expanduser().open("rb") as file:
                return _kind_in(file)
    return None


def _kind_in(file: IO[bytes]) -> str | None:
    start = file.read(64)
    if not (start.startswith(b"PK") and start[30:].startswith(b"0.npy")):  # a zip's first name
        return None
    try:
        with zipfile.ZipFile(file) as archive, archive.open(_HEADER) as header:
            found = re.match(rb'\{"format": "unischema ([a-z ]+)"', header.read(64))
    except Exception:  # as in `read`
        return DAMAGED
    return found[1].decode() if found else DAMAGED


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a path that `replacing` could not or must not write."""
    folder = Path(os.path.realpath(path)).parent
    is_special = path.exists() and not path.is_file()  # a folder, a pipe or a device
    if is_special or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UnischemaError(
            f"Cannot write to {path}. Name a file in a folder that exists and is yours."
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise UnischemaError(f"{path} is read-only. Choose another name.")


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    """The JSON form of `value`, whose arrays go into `archive`."""
    if isinstance(value, np.ndarray):
        entry = f"{len(archive.infolist())}.npy"
        with archive.open(zipfile.ZipInfo(entry), "w", force_zip64=True) as file:
            np.save(file, np.ascontiguousarray(value), allow_pickle=False)
        return {"array": entry}
    if isinstance(value, pd.Index):
        text = pa.chunked_array(pa.array(value, pa.large_string())).combine_chunks()
        _, offsets, letters = text.buffers()
        ends = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
        utf8 = np.frombuffer(letters or b"", np.uint8)[ends[0] : ends[-1]]
        return {"names": [_pack(ends - ends[0], archive), _pack(utf8, archive)]}
    if isinstance(value, sparse.csr_array):
        parts = (value.data, value.indices, value.indptr, list(value.shape))
        return {"sparse": [_pack(part, archive) for part in parts]}
    if isinstance(value, pd.DataFrame):
        return {"frame": {name: _pack(_column(value[name]), archive) for name in value.columns}}
    if isinstance(value, Mapping):
        return {"dict": {key: _pack(item, archive) for key, item in value.items()}}
    return {"value": value}


def _column(column: pd.Series) -> np.ndarray | pd.Index:
    return column.to_numpy() if pd.api.types.is_numeric_dtype(column) else pd.Index(column)


def _unpack(packed: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    ((form, value),) = packed.items()
    match form:
        case "array":
            return _read_array(archive, value)
        case "names":
            offsets, utf8 = (pa.py_buffer(_unpack(part, archive)) for part in value)
            text = pa.LargeStringArray.from_buffers(offsets.size // 8 - 1, offsets, utf8)
            text.validate(full=True)
            return pd.Index(pd.array(text, dtype="str"))
        case "sparse":
            data, indices, indptr, shape = (_unpack(part, archive) for part in value)
            matrix = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
            matrix.check_format(full_check=True)  # kernels trust these indices
            return matrix
        case "frame":
            return pd.DataFrame({name: _unpack(item, archive) for name, item in value.items()})
        case "dict":
            return {key: _unpack(item, archive) for key, item in value.items()}
        case "value":
            return value
    raise ValueError(f"unknown form {form}")


def _read_array(archive: zipfile.ZipFile, entry: str) -> np.ndarray:
    with archive.open(entry) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize > archive.getinfo(entry).compress_size:
            raise ValueError("the array claims more bytes than it has")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
