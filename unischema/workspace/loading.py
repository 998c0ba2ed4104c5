"""Turning users' files into data sets of a workspace, each with its report."""

from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd

from unischema.facts.extraction import extract
from unischema.facts.reading import Columns, Loaded, Source, load
from unischema.facts.reading.sources import name_of
from unischema.progress import Callback, Progress, ignore, portion
from unischema.workspace.files import Notes
from unischema.workspace.records import Dataset
from unischema.workspace.store import Workspace


def load_tables(
    workspace: Workspace,
    sources: Sequence[Source],
    *,
    columns: Columns = None,
    watch: Callback = ignore,
) -> Dataset:
    """One data set of all the `sources`, named after the first."""
    loaded = load(*sources, columns=columns, watch=portion(watch, 0.0, 0.9))
    watch(Progress("Saving", 0.9))
    notes = _notes(loaded.report.summary(), _tables(loaded))
    origin = f"Read from {_listed(sources)}."
    return workspace.add_dataset(_title(sources[0]), loaded.facts, origin=origin, notes=notes)


def load_documents(
    workspace: Workspace,
    documents: Sequence[Source],
    kb: Sequence[Source],
    *,
    entities: Source | None = None,
    spacy: str | None = None,
    columns: Columns = None,
    name: str = "",
    watch: Callback = ignore,
) -> Dataset:
    """One data set of a KB and of the patterns that documents give for its entities."""
    known = load(*kb, columns=columns, watch=portion(watch, 0.0, 0.1))
    found = extract(documents, known.facts, entities, spacy, portion(watch, 0.1, 0.95))
    watch(Progress("Saving", 0.95))
    report = found.report
    tables = {
        "patterns": report.patterns,
        "unmatched": pd.DataFrame({"name": pd.array(report.unmatched, dtype="str")}),
        "ambiguous": report.ambiguous,
    }
    lines = [*report.summary(), *known.report.summary()[:-1]]
    notes = _notes(lines, _tables(known) | tables, report.advice)
    origin = f"Extracted from {_listed(documents)}, with the KB {_listed(kb)}."
    title = name or _title(documents[0] if len(documents) == 1 else kb[0])
    return workspace.add_dataset(title, found.facts, origin=origin, notes=notes)


def _tables(loaded: Loaded) -> dict[str, pd.DataFrame]:
    return {
        "skipped": loaded.report.skipped,
        "judgments": loaded.judgments,
        "candidates": loaded.candidates,
    }


def _notes(lines: list[str], tables: dict[str, pd.DataFrame], advice: str | None = None) -> Notes:
    filled = {name: table for name, table in tables.items() if len(table)}
    return Notes([line for line in lines if line != advice], filled, advice)


def _title(source: Source) -> str:
    name = name_of(source).removesuffix(".gz").removesuffix(".zip")
    return PurePath(name).stem.strip() or "Facts"


def _listed(sources: Sequence[Source]) -> str:
    more = f" and {len(sources) - 3:,} more" if len(sources) > 3 else ""
    return ", ".join(map(name_of, sources[:3])) + more
