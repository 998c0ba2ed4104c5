"""A folder that keeps data sets, their runs and their judgments, and where the user was."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs

from unischema.errors import UnischemaError
from unischema.facts.drawing import PICKED
from unischema.facts.file import save_facts
from unischema.facts.table import Facts
from unischema.model.model import Model
from unischema.model.storage import save_model
from unischema.model.validation import LEAST_FACTS
from unischema.workspace import records, renaming
from unischema.workspace.files import Files, Notes, write_notes
from unischema.workspace.naming import free_name, model_name
from unischema.workspace.records import Dataset, Run, gone

FOLDER_VARIABLE = "UNISCHEMA_WORKSPACE"
NOTICE = "notice"
"""Remembers what the user must be told, until it is set to nothing."""

_RECOVERED = "Recovered from the workspace's files."
_LOST = (
    "The workspace's database, workspace.sqlite, was missing or empty. Its data sets and runs were "
    "recovered from their files. Their names, judgments and load reports were in the database: to "
    "get them back, stop the app and restore it from a backup."
)

# A file's name is random and never changes, so its start serves as a record's key.
_KEY = "substr(file, 1, 8)"
_DATASETS = f"""
    SELECT d.id, name, origin, created, r.id, facts, fingerprint, change,
        (SELECT {_KEY} FROM revisions WHERE dataset = d.id ORDER BY id LIMIT 1)
    FROM datasets d
    JOIN revisions r ON r.id = (SELECT max(id) FROM revisions WHERE dataset = d.id)
    ORDER BY d.id DESC"""
_RUNS = f"SELECT {', '.join(column.name for column in fields(Run)[:-1])}, {_KEY} FROM runs"
_FILES = """SELECT notes FROM datasets WHERE notes NOT NULL
    UNION SELECT file FROM revisions UNION SELECT file FROM runs"""
_LAST_REVISION = "FROM revisions WHERE dataset = ? ORDER BY id DESC LIMIT 1"


def default_folder() -> Path:
    """The folder in `UNISCHEMA_WORKSPACE`, or else one in the user's data folder."""
    named = os.environ.get(FOLDER_VARIABLE)
    return Path(named) if named else platformdirs.user_data_path("unischema", appauthor=False)


class Workspace:
    """The explorer's saved data sets and runs. Threads and processes may share one.

    `datasets()` and `runs()` list them, the newest first. `facts(dataset.id)` and `model(run.id)`
    open them. `add_dataset(name, facts)` and `add_run(dataset, model)` add your own.

    Args:
        folder: Where it is kept. By default, it is the one that the explorer opens.
        check_room: A function that raises once the folder is too large.
        record_bytes: The most that its database may hold.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        *,
        check_room: Callable[[], None] = lambda: None,
        record_bytes: int | None = None,
    ) -> None:
        self.folder = Path(folder or default_folder()).expanduser().resolve()
        self.check_room, self._record_bytes = check_room, record_bytes
        self._database = self.folder / "workspace.sqlite"
        self._files = Files(self.folder / "files", check_room)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._files.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise UnischemaError(
                f"Cannot make the workspace {self.folder.name}: {error.strerror}. "
                "Choose another folder."
            ) from error
        if records.prepare(self._database):
            self._recover()
        self._files.sweep()

    def connect(self, *, write: bool = True) -> AbstractContextManager[sqlite3.Connection]:
        """One transaction, committed when the block ends. Do not open one inside another."""
        return records.transaction(self._database, write=write, most_bytes=self._record_bytes)

    def remember(self, key: str, value: str | float) -> None:
        """Keep a small choice of the user's across restarts."""
        with self.connect() as database:
            database.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", [key, value])

    def recall(self, key: str) -> Any:
        rows = self._rows("SELECT value FROM state WHERE key = ?", key)
        return rows[0][0] if rows else None

    # Data sets

    def datasets(self) -> list[Dataset]:
        return [Dataset(*row) for row in self._rows(_DATASETS)]

    def dataset(self, dataset_id: int) -> Dataset:
        for dataset in self.datasets():
            if dataset.id == dataset_id:
                return dataset
        raise gone("data set")

    def current_dataset(self) -> Dataset | None:
        """The one that was added or selected last. A link that names none opens on it."""
        datasets, chosen = self.datasets(), self.recall("dataset")
        return next((d for d in datasets if d.id == chosen), datasets[0] if datasets else None)

    def select_dataset(self, dataset_id: int) -> None:
        self.remember("dataset", dataset_id)

    def add_dataset(
        self, name: str, facts: Facts, *, origin: str = "", notes: Notes | None = None
    ) -> Dataset:
        """Store facts as a new data set, and make it the current one."""
        with ExitStack() as stack:
            file = stack.enter_context(self._files.adding("facts", partial(save_facts, facts)))
            report = None
            if notes:
                write = partial(write_notes, notes)
                report = stack.enter_context(self._files.adding("notes", write))
            dataset_id = self._record_dataset(name, facts, file, origin, report)
        self._files.keep_open(file, facts)
        return self.dataset(dataset_id)

    def facts(self, dataset_id: int) -> Facts:
        return self._files.facts(self._one("data set", f"SELECT file {_LAST_REVISION}", dataset_id))

    def notes(self, dataset_id: int) -> Notes:
        name = self._one("data set", "SELECT notes FROM datasets WHERE id = ?", dataset_id)
        return self._files.notes(name) if name else Notes()

    def offered(self, dataset_id: int, table: str) -> pd.DataFrame | None:
        """The `candidates` or `judgments` that came with the load, in today's spellings."""
        rows = self.notes(dataset_id).tables.get(table)
        if rows is not None:
            query = "SELECT renames FROM revisions WHERE dataset = ? ORDER BY id"
            for (renames,) in self._rows(query, dataset_id):
                rows = renaming.renamed(rows, json.loads(renames))
            if table == "judgments":  # they are in the file because of their labels
                rows = rows.assign(drawn=PICKED)
        return rows

    def candidates(self, dataset_id: int) -> pd.DataFrame | None:
        """`subject relation object ...`: the rows that the load found marked as test or unsure."""
        return self.offered(dataset_id, "candidates")

    def revise(
        self, dataset: Dataset, facts: Facts, change: str, renames: Mapping[str, str] | None = None
    ) -> Dataset:
        """Give a data set cleaned facts. Runs stay, and judgments follow the `renames`."""
        with (
            self._files.adding("facts", partial(save_facts, facts)) as file,
            self.connect() as database,
        ):
            _require_unchanged(database, dataset)
            _add_revision(database, dataset.id, file, facts, change, dict(renames or {}))
        self._files.keep_open(file, facts)
        return self.dataset(dataset.id)

    def undo_revision(self, dataset: Dataset) -> None:
        """Take back the last cleaning step, if there is one."""
        self._delete(partial(_undo_revision, dataset=dataset))

    def rename_dataset(self, dataset_id: int, name: str) -> None:
        with self.connect() as database:
            others = database.execute("SELECT name FROM datasets WHERE id != ?", [dataset_id])
            values = [free_name(name, others), dataset_id]
            database.execute("UPDATE datasets SET name = ? WHERE id = ?", values)

    def delete_dataset(self, dataset_id: int) -> None:
        """With its runs and its judgments."""
        self._delete(lambda d: d.execute("DELETE FROM datasets WHERE id = ?", [dataset_id]))

    # Runs

    def runs(self, dataset_id: int | None = None) -> list[Run]:
        query = f"{_RUNS} WHERE ?1 IS NULL OR dataset = ?1 ORDER BY id DESC"
        return [Run(*row) for row in self._rows(query, dataset_id)]

    def run(self, run_id: int) -> Run:
        for row in self._rows(f"{_RUNS} WHERE id = ?", run_id):
            return Run(*row)
        raise gone("run")

    def current_run(self, dataset_id: int | None = None) -> Run | None:
        """The chosen run of a data set, by default the current one, or else its newest."""
        if dataset_id is None and (dataset := self.current_dataset()):
            dataset_id = dataset.id
        query = f"""{_RUNS} WHERE dataset = ?1
            ORDER BY id IS (SELECT run FROM datasets WHERE id = ?1) DESC, id DESC LIMIT 1"""
        return next((Run(*row) for row in self._rows(query, dataset_id)), None)

    def select_run(self, run_id: int) -> None:
        """Make a run current, and its data set too."""
        run = self.run(run_id)
        with self.connect() as database:
            database.execute("UPDATE datasets SET run = ? WHERE id = ?", [run.id, run.dataset])
            database.execute("INSERT OR REPLACE INTO state VALUES ('dataset', ?)", [run.dataset])

    def add_run(
        self, dataset: Dataset, model: Model, name: str = "", *, seconds: float | None = None
    ) -> Run:
        """Store a model as the current run of the data set that it learnt from."""
        with self._files.adding("model", partial(save_model, model)) as file:
            run_id = self._record_run(dataset, model, file, name, seconds)
        self._files.keep_open(file, model)
        return self.run(run_id)

    def import_run(self, model: Model, name: str) -> Run:
        """Store a model from elsewhere under the data set with its facts, or under a new one."""
        same = self._dataset_of(model)
        dataset = same or self.add_dataset(name, model.facts, origin="A model file.")
        try:
            run = self.add_run(dataset, model, name)
        except UnischemaError:
            if not same:
                self.delete_dataset(dataset.id)
            raise
        self.select_run(run.id)
        return run

    def model(self, run_id: int) -> Model:
        """The same object each time, while it is among the few used last."""
        return self._files.model(self._run_file(run_id))

    def model_bytes(self, run_id: int) -> bytes:
        """The run as a model file."""
        return self._files.read_bytes(self._run_file(run_id))

    def rename_run(self, run_id: int, name: str) -> None:
        run = self.run(run_id)
        with self.connect() as database:
            query = "SELECT name FROM runs WHERE dataset = ? AND id != ?"
            name = free_name(name, database.execute(query, [run.dataset, run.id]))
            database.execute("UPDATE runs SET name = ? WHERE id = ?", [name, run.id])

    def delete_run(self, run_id: int) -> None:
        self._delete(lambda database: database.execute("DELETE FROM runs WHERE id = ?", [run_id]))

    def _record_dataset(
        self, name: str, facts: Facts, file: str, origin: str, notes: str | None = None
    ) -> int:
        with self.connect() as database:
            name = free_name(name, database.execute("SELECT name FROM datasets"))
            row = {"name": name, "origin": origin, "created": time.time(), "notes": notes}
            dataset_id = _insert(database, "datasets", row)
            _add_revision(database, dataset_id, file, facts, "", {})
            database.execute("INSERT OR REPLACE INTO state VALUES ('dataset', ?)", [dataset_id])
        return dataset_id

    def _record_run(
        self, dataset: Dataset, model: Model, file: str, name: str, seconds: float | None = None
    ) -> int:
        components, held = model.settings.components or "", model.validation
        row: dict[str, Any] = {
            "dataset": dataset.id,
            "revision": dataset.revision,
            "created": time.time(),
            "file": file,
            "components": components,
            "judged": len(model.judged),
            "seconds": seconds,
            "split": held.split if held else None,
        }
        if held and held.counts()[held.kind] >= LEAST_FACTS:
            row |= {"map": held.map(), "weighted_map": held.map(weighted=True)}
            row["chance"] = held.map(weighted=True, of="chance")
        with self.connect() as database:
            others = database.execute("SELECT name FROM runs WHERE dataset = ?", [dataset.id])
            run_id = _insert(
                database,
                "runs",
                row | {"name": free_name(name or model_name(model), others)},
            )
            database.execute("UPDATE datasets SET run = ? WHERE id = ?", [run_id, dataset.id])
        return run_id

    def _recover(self) -> None:
        """Record the files that a new database finds, since its predecessor must have been lost."""
        for file in self._files.named("facts"):
            with suppress(UnischemaError):  # a damaged or foreign file stays as it is
                self._record_dataset("Recovered", self._files.facts(file), file, _RECOVERED)
        for file in self._files.named("model"):
            with suppress(UnischemaError):
                model = self._files.model(file)
                dataset = self._dataset_of(model) or self.add_dataset(
                    "Recovered", model.facts, origin=_RECOVERED
                )
                self._record_run(dataset, model, file, "")
        if self.datasets():
            self.remember(NOTICE, _LOST)

    def _dataset_of(self, model: Model) -> Dataset | None:
        return next((d for d in self.datasets() if d.fingerprint == model.facts.fingerprint), None)

    def _run_file(self, run_id: int) -> str:
        return self._one("run", "SELECT file FROM runs WHERE id = ?", run_id)

    def _delete(self, remove_records: Callable[[sqlite3.Connection], object]) -> None:
        """Delete the records before their files, so that no record is left without its file."""
        with self.connect() as database:
            before = set(database.execute(_FILES))
            remove_records(database)
            unused = before - set(database.execute(_FILES))
        self._files.remove([name for (name,) in unused])

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self.connect(write=False) as database:
            return database.execute(query, values).fetchall()

    def _one(self, what: str, query: str, *values: Any) -> Any:
        if not (rows := self._rows(query, *values)):
            raise gone(what)
        return rows[0][0]


def _insert(database: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int:
    query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return int(database.execute(query, list(row.values())).lastrowid or 0)


def _add_revision(
    database: sqlite3.Connection,
    dataset_id: int,
    file: str,
    facts: Facts,
    change: str,
    renames: dict[str, str],
) -> None:
    row = {
        "dataset": dataset_id,
        "file": file,
        "facts": len(facts),
        "fingerprint": facts.fingerprint,
        "change": change,
        "renames": json.dumps(renames),
        "renamed_judgments": json.dumps(renaming.rename_judgments(database, dataset_id, renames)),
    }
    _insert(database, "revisions", row)


def _undo_revision(database: sqlite3.Connection, dataset: Dataset) -> None:
    _require_unchanged(database, dataset)
    last, values = "FROM revisions WHERE id = ? AND change != ''", [dataset.revision]
    for (changed,) in database.execute(f"SELECT renamed_judgments {last}", values).fetchall():
        renaming.restore_judgments(database, json.loads(changed))
    database.execute(f"DELETE {last}", values)


def _require_unchanged(database: sqlite3.Connection, dataset: Dataset) -> None:
    last = database.execute(f"SELECT id {_LAST_REVISION}", [dataset.id]).fetchone()
    if last != (dataset.revision,):
        raise UnischemaError("The data set has just been changed elsewhere. Look at it again.")
