"""The results of searches, ablations and checks for suspect facts, kept with their data set."""

import io
import json
import time
from dataclasses import asdict, dataclass
from typing import Literal

import pandas as pd

from unischema.model.settings import Settings
from unischema.workspace.records import Dataset
from unischema.workspace.store import Workspace

Kind = Literal["search", "ablation", "suspects"]


@dataclass(frozen=True, eq=False)
class Experiment:
    id: int
    revision: int
    """The revision of the data set that it ran on."""
    created: float
    finished: bool
    """False for a search that is going on, or that was stopped after some trials."""
    settings: Settings | None
    """The best settings of a search, or those that an ablation started from."""
    table: pd.DataFrame


@dataclass(frozen=True)
class Experiments:
    """A data set's experiments of one kind. A new one never takes the place of an earlier one."""

    workspace: Workspace
    dataset: Dataset
    kind: Kind

    def all(self) -> list[Experiment]:
        """Newest first."""
        query = """SELECT id, revision, created, finished, settings, parquet FROM experiments
            WHERE dataset = ? AND kind = ? ORDER BY id DESC"""
        with self.workspace.connect(write=False) as database:
            rows = database.execute(query, [self.dataset.id, self.kind]).fetchall()
        return [
            Experiment(
                number,
                revision,
                created,
                bool(finished),
                Settings(**json.loads(settings)) if settings else None,
                pd.read_parquet(io.BytesIO(parquet)),
            )
            for number, revision, created, finished, settings, parquet in rows
        ]

    def save(
        self,
        table: pd.DataFrame,
        settings: Settings | None = None,
        *,
        finished: bool = True,
        updating: int | None = None,
    ) -> int:
        """Store a result and return its id. `updating` is the id of its own earlier state."""
        values = [
            updating,
            self.dataset.id,
            self.dataset.revision,
            self.kind,
            time.time(),
            finished,
            json.dumps(asdict(settings)) if settings else None,
            table.to_parquet(index=False),
        ]
        with self.workspace.connect() as database:
            query = "INSERT OR REPLACE INTO experiments VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            return int(database.execute(query, values).lastrowid or 0)
