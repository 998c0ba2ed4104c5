"""Turning users' files into data sets of a workspace, each with its report."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Unpack

import pandas as pd

from unischema.facts.extraction import extract
from unischema.facts.reading import Loaded, ReadOptions, Source, load
from unischema.facts.reading.options import PerFile
from unischema.facts.reading.sources import name_of
from unischema.progress import Callback, Progress, ignore, portion
from unischema.workspace.files import Notes
from unischema.workspace.records import Dataset
from unischema.workspace.store import Workspace


def load_tables(
    workspace: Workspace,
    sources: Sequence[Source],
    *,
    watch: Callback = ignore,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """One data set of all the `sources`, named after the first."""
    loaded = load(*sources, watch=portion(watch, 0.0, 0.9), **options)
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
    kb_options: ReadOptions | None = None,
    encoding: PerFile[str] = None,
    name: str = "",
    watch: Callback = ignore,
) -> Dataset:
    """One data set of a KB and of the patterns that documents give for its entities."""
    known = load(*kb, watch=portion(watch, 0.0, 0.1), **kb_options or {})
    found = extract(documents, known.facts, entities, spacy, portion(watch, 0.1, 0.95), encoding)
    watch(Progress("Saving", 0.95))
    report = found.report
    tables = {
        "patterns": report.patterns,
        "unmatched": pd.DataFrame({"name": pd.array(report.unmatched, dtype="str")}),
        "ambiguous": report.ambiguous,
    }
    lines = [*report.summary(), *known.report.lines()]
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
