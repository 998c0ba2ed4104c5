"""Other systems' rankings, kept with a data set so that its runs can be compared with them."""

import io
from dataclasses import dataclass
from typing import Any

import pandas as pd

from unischema.workspace.records import gone
from unischema.workspace.store import Workspace


@dataclass(frozen=True)
class Rankings:
    workspace: Workspace
    dataset_id: int

    def names(self) -> dict[int, str]:
        """By id, oldest first."""
        return dict(self._execute("SELECT id, name FROM rankings WHERE dataset = ? ORDER BY id"))

    def frame(self, ranking_id: int) -> pd.DataFrame:
        query = "SELECT parquet FROM rankings WHERE dataset = ? AND id = ?"
        for (content,) in self._execute(query, ranking_id):
            return pd.read_parquet(io.BytesIO(content))
        raise gone("ranking")

    def add(self, name: str, ranking: pd.DataFrame) -> None:
        """Keep what `read_ranking` gives. A name that is taken gets a number."""
        self.workspace.check_room()
        taken = set(self.names().values())
        choices = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 2))]
        self._execute(
            "INSERT INTO rankings (dataset, name, parquet) VALUES (?, ?, ?)",
            next(choice for choice in choices if choice not in taken),
            ranking.to_parquet(index=False),
        )

    def delete(self, ranking_id: int) -> None:
        self._execute("DELETE FROM rankings WHERE dataset = ? AND id = ?", ranking_id)

    def _execute(self, query: str, *values: Any) -> list[Any]:
        with self.workspace.connect() as database:
            return database.execute(query, [self.dataset_id, *values]).fetchall()
