"""The workspace's files. Each is written once, whole, before a record names it."""

import secrets
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from pathlib import Path

import pandas as pd

from unischema import archive
from unischema.errors import UnischemaError
from unischema.facts.file import load_facts
from unischema.facts.table import Facts
from unischema.model.model import Model
from unischema.model.storage import load_model
from unischema.workspace.memo import Memo

_VERSION = 2
_ABANDONED_AFTER = 24 * 3600
_OPEN = Memo(each=6, budget=2_000_000_000)
_GROWTH = 4
"""An open file takes this many times its size, with the indexes and features built from it."""


@dataclass(frozen=True, eq=False)
class Notes:
    """What a load found beside the facts."""

    lines: list[str] = field(default_factory=list)
    """The report, in plain lines that hold users' text."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Such as `skipped`, `candidates` and `judgments`; empty ones are left out."""
    advice: str | None = None


@dataclass(frozen=True)
class Files:
    folder: Path
    check_room: Callable[[], None]
    """Raises if the folder has grown past what it may hold."""

    @contextmanager
    def adding(self, suffix: str, write: Callable[[Path], None]) -> Iterator[str]:
        """The name of a new file, which is removed again unless the block records it."""
        path = self.folder / f"{secrets.token_hex(12)}.{suffix}"
        try:
            self.check_room()
            write(path)
            self.check_room()
            yield path.name
        except Exception:
            path.unlink(missing_ok=True)
            raise

    def facts(self, name: str) -> Facts:
        return self._open(name, load_facts)

    def notes(self, name: str) -> Notes:
        return self._open(name, lambda p: archive.read(p, "report", _VERSION, lambda s: Notes(**s)))

    def model(self, name: str) -> Model:
        return self._open(name, load_model)

    def keep_open(self, name: str, value: Facts | Model) -> None:
        """Cache what was just written, so that it need not be read back."""
        self._open(name, lambda path: value)

    def read_bytes(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise UnischemaError(f"Cannot open {name}: {error.strerror}. Train again.") from error

    def remove(self, names: Collection[str]) -> None:
        for name in names:
            _OPEN.forget(self.folder, name)
            with suppress(OSError):
                (self.folder / name).unlink()

    def sweep(self) -> None:
        """Remove the drafts that a killed process left. A recent one may be another process's.

        A whole file always stays, even if no record names it: it may be all that is left.
        """
        for path in self.folder.iterdir():
            with suppress(OSError):
                if archive.is_draft(path) and time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                    path.unlink()

    def named(self, suffix: str) -> list[str]:
        """The files of one kind, oldest first."""
        paths = sorted(self.folder.glob(f"*.{suffix}"), key=lambda path: path.stat().st_mtime)
        return [path.name for path in paths]

    def _open[T](self, name: str, read: Callable[[Path], T]) -> T:
        path = self.folder / name
        return _OPEN.get(self.folder, name, lambda: read(path), lambda _: _GROWTH * bytes_in(path))


def write_notes(notes: Notes, path: Path) -> None:
    archive.write(path, "report", _VERSION, {f.name: getattr(notes, f.name) for f in fields(notes)})


def bytes_in(path: Path) -> int:
    """The size of a file or a folder, which others may be changing."""
    with suppress(OSError):
        return sum(map(bytes_in, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0
