"""`.facts` files among the sources. A data set is taken whole, and not read again row by row."""

import io
from pathlib import Path
from typing import IO, cast

import pandas as pd

from unischema.archive import DAMAGED, kind_of
from unischema.errors import UnischemaError
from unischema.facts.file import DATA_SET, TABLE, load_facts, load_table
from unischema.facts.reading.sources import Source, Upload, is_file
from unischema.facts.table import Facts


def is_data_set(source: Source) -> bool:
    if not is_file(source):
        return False
    return kind_of(source.data if isinstance(source, Upload) else Path(source)) == DATA_SET


def stored_facts(source: Source) -> Facts:
    return load_facts(_opened(source))


def stored_rows(file: Upload) -> pd.DataFrame:
    """The rows of a `.facts` file, for the readers of candidates, judgments and rankings."""
    kind = kind_of(file.data)
    if kind == TABLE:
        return load_table(_opened(file))
    if kind in (DATA_SET, DAMAGED):
        facts = load_facts(_opened(file))
        return facts.to_frame_with_sentences() if len(facts.evidence) else facts.to_frame()
    raise UnischemaError(f"{file.name} is a {kind}. Give a table or a graph of facts.")


def _opened(source: Source) -> Path | IO[bytes]:
    if not isinstance(source, Upload):
        return Path(cast(str, source)).expanduser()
    stream = io.BytesIO(source.data)
    stream.name = source.name  # for messages
    return stream
