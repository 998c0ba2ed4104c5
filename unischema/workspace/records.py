"""The workspace's SQLite database: its tables, and the records that they hold."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from unischema.errors import UnischemaError

# AUTOINCREMENT never gives an id twice, so a link or a cached result cannot name the wrong thing.
_TABLES = """
CREATE TABLE datasets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, origin TEXT NOT NULL,
    created REAL NOT NULL, notes TEXT, run INTEGER REFERENCES runs ON DELETE SET NULL);
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    file TEXT NOT NULL, facts INTEGER NOT NULL, fingerprint TEXT NOT NULL, change TEXT NOT NULL,
    renames TEXT NOT NULL, renamed_judgments TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    revision INTEGER NOT NULL, name TEXT NOT NULL, created REAL NOT NULL, file TEXT NOT NULL,
    components TEXT NOT NULL, judged INTEGER NOT NULL, seconds REAL,
    split TEXT, map REAL, weighted_map REAL);
CREATE TABLE judgments (
    id INTEGER PRIMARY KEY, dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    batch INTEGER, fact TEXT NOT NULL, label TEXT CHECK (label IN ('true', 'false', 'unsure')),
    note TEXT, tag TEXT);
CREATE INDEX judgments_by_dataset ON judgments (dataset);
CREATE TABLE rankings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    name TEXT NOT NULL, parquet BLOB NOT NULL);
CREATE TABLE state (key TEXT PRIMARY KEY, value)
"""
_UPGRADES = [
    _TABLES,
    """
ALTER TABLE judgments ADD COLUMN drawn TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN chance REAL;
CREATE TABLE experiments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    revision INTEGER NOT NULL, kind TEXT NOT NULL, created REAL NOT NULL,
    finished INTEGER NOT NULL, settings TEXT, parquet BLOB NOT NULL)
""",
]
"""What takes a database from each format to the next, starting from none."""
FORMAT_VERSION = len(_UPGRADES)


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    origin: str
    created: float
    revision: int
    """Changes whenever the facts do."""
    facts: int
    fingerprint: str
    change: str
    """The last cleaning step, or empty for the facts as they were loaded."""
    key: str
    """Names it in a link. It is random, because other workspaces have the same ids."""


@dataclass(frozen=True)
class Run:
    id: int
    dataset: int
    revision: int
    """The revision of the data set that it learnt from."""
    name: str
    created: float
    components: str
    judged: int
    """The number of judgments that it learnt from."""
    seconds: float | None
    split: str | None
    """Held-out figures compare only between runs with the same split."""
    map: float | None
    weighted_map: float | None
    chance: float | None
    """The weighted MAP of a random order."""
    key: str
    """Names it in a link, as `Dataset.key` does."""


@contextmanager
def transaction(
    path: Path, *, write: bool, most_bytes: int | None = None
) -> Iterator[sqlite3.Connection]:
    """All of the block's changes are on disk when it ends, or none if it fails."""
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            database.execute("PRAGMA foreign_keys = ON")
            if most_bytes and write:
                (page,) = database.execute("PRAGMA page_size").fetchone()
                database.execute(f"PRAGMA max_page_count = {most_bytes // page}")
            # Taking the write lock first makes a second writer wait, where an upgrade would fail.
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
    except sqlite3.IntegrityError as error:
        if error.sqlite_errorname != "SQLITE_CONSTRAINT_FOREIGNKEY":
            raise
        raise gone("data set") from error
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if name == "SQLITE_ERROR":  # a mistake in a query
            raise
        damaged = name in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        remedy = "Restore it, or choose another" if damaged else "Check its folder and free space"
        raise UnischemaError(f"Cannot use the workspace: {error}. {remedy}.") from error


def prepare(path: Path) -> bool:
    """Create or upgrade the tables, and refuse a workspace from a later release.

    Returns whether the database is new.
    """
    with transaction(path, write=False) as database:
        version = _version(database)
    if version > FORMAT_VERSION:
        raise UnischemaError(
            f"The workspace has format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade unischema to open it."
        )
    if version < FORMAT_VERSION:
        with transaction(path, write=True) as database:
            version = _version(database)  # another process may have come first
            for upgrade in _UPGRADES[version:]:
                for statement in upgrade.split(";"):
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return not version


def gone(what: str) -> UnischemaError:
    return UnischemaError(f"That {what} is no longer in the workspace. Choose another.")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
