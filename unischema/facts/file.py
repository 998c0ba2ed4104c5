"""The `.facts` file: a data set with all that is known of it, or any other table."""

from pathlib import Path
from typing import IO

import pandas as pd

from unischema import archive
from unischema.facts.table import Facts

DATA_SET, TABLE = "data set", "table"
FORMAT_VERSION = 2


def save_facts(facts: Facts, path: Path) -> None:
    archive.write(path, DATA_SET, FORMAT_VERSION, facts.to_stored())


def load_facts(source: Path | IO[bytes]) -> Facts:
    return archive.read(source, DATA_SET, FORMAT_VERSION, Facts.from_stored)


def save_table(table: pd.DataFrame, path: Path) -> None:
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.astype(dict.fromkeys(texts, "str")).fillna(dict.fromkeys(texts, ""))
    archive.write(path, TABLE, FORMAT_VERSION, {"table": table})


def load_table(source: Path | IO[bytes]) -> pd.DataFrame:
    return archive.read(source, TABLE, FORMAT_VERSION, lambda stored: stored["table"])
