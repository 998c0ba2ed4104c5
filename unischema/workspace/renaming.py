"""Keeping judgments and candidates with their entities when names are merged."""

import json
import sqlite3
from collections.abc import Mapping

import pandas as pd

from unischema.facts.table import arguments_in


def rename_judgments(
    database: sqlite3.Connection, dataset: int, renames: Mapping[str, str]
) -> list[tuple[str, int, str]]:
    """Respell the judged facts. Returns each one's old spelling, id and new spelling."""
    changed = []
    query = "SELECT id, fact FROM judgments WHERE dataset = ?"
    for row, fact in database.execute(query, [dataset]).fetchall() if renames else []:
        subject, relation, *others = old = json.loads(fact)
        new = [renames.get(subject, subject), relation, *(renames.get(n, n) for n in others)]
        if new != old:
            changed.append((fact, row, json.dumps(new, ensure_ascii=False)))
    database.executemany("UPDATE judgments SET fact = ?3 WHERE fact = ?1 AND id = ?2", changed)
    return changed


def restore_judgments(database: sqlite3.Connection, changed: list[tuple[str, int, str]]) -> None:
    database.executemany("UPDATE judgments SET fact = ?1 WHERE id = ?2 AND fact = ?3", changed)


def renamed(table: pd.DataFrame, renames: Mapping[str, str]) -> pd.DataFrame:
    if not renames:
        return table
    slots = {name: table[name].map(renames).fillna(table[name]) for name in arguments_in(table)}
    return table.assign(**slots).astype(dict.fromkeys(slots, "str")).drop_duplicates()
