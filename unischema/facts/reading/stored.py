"""`.facts` files among the sources. A data set is taken whole, and not read again row by row."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

import pandas as pd

from unischema.archive import DAMAGED, kind_of
from unischema.errors import UnischemaError
from unischema.facts.file import DATA_SET, TABLE, load_facts, load_table
from unischema.facts.reading.report import Report, SourceReport
from unischema.facts.reading.sources import Source, Upload, name_of
from unischema.facts.table import Facts

if TYPE_CHECKING:
    from unischema.facts.reading.loading import Loaded

_ROLES = {role: role for role in ("subject", "relation", "object")}


def is_data_set(source: Source) -> bool:
    if isinstance(source, pd.DataFrame):
        return False
    return kind_of(source.data if isinstance(source, Upload) else Path(source)) == DATA_SET


def load_with_data_sets(
    sources: Sequence[Source], load_others: Callable[..., "Loaded"]
) -> "Loaded":
    """The stored data sets among `sources`, merged with what `load_others` makes of the rest."""
    from unischema.facts.cleaning import merge  # which imports the reader

    stored = [source for source in sources if is_data_set(source)]
    others = [source for source in sources if not is_data_set(source)]
    tables = [load_facts(_opened(source)) for source in stored]
    described = [
        SourceReport(name_of(source), DATA_SET, len(facts), _ROLES, "as saved", [])
        for source, facts in zip(stored, tables, strict=True)
    ]
    loaded = load_others(*others) if others else None
    tables += [loaded.facts] if loaded else []
    facts = merge(*tables) if len(tables) > 1 else tables[0]
    loaded = loaded or _unreported(facts)
    report = replace(
        loaded.report,
        sources=[*described, *loaded.report.sources],
        facts=len(facts),
        duplicates=loaded.report.duplicates + sum(map(len, tables)) - len(facts),
    )
    return replace(loaded, facts=facts, report=report)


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


def _unreported(facts: Facts) -> "Loaded":
    """These facts, with nothing skipped, judged or held out."""
    from unischema.facts.reading.loading import Loaded

    rows = facts.to_frame(slice(0)).drop(columns="kind")
    skipped = pd.DataFrame(columns=["source", "line", "reason", "text"])
    report = Report(
        sources=[],
        facts=len(facts),
        duplicates=0,
        false=0,
        held_out=0,
        unjudged=0,
        skipped=skipped,
        passed_over=[],
    )
    return Loaded(facts, report, rows.assign(label=False), rows)
