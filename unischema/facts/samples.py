"""The data sets that ship with the product. `data/README.md` gives their origins and licences."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.facts.extraction import extract
from unischema.facts.synthetic import synthetic_world
from unischema.facts.table import Facts


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    description: str
    origin: str
    load: Callable[[], Facts] = field(repr=False)


def example_documents() -> tuple[Path, Path, Path]:
    """Find the files of the `documents` sample.

    Returns:
        The paths of its documents, its KB and its entities, as `extract` takes them.
    """
    folder = bundled("data", "documents")
    return folder / "texts", folder / "kb.tsv", folder / "entities.tsv"


def _table(*parts: str) -> pd.DataFrame:
    path = bundled("data", *parts)
    return pd.read_csv(
        path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False, na_values=[""]
    )


def _classroom() -> Facts:
    table = _table("classroom", "facts.tsv").fillna("")
    for slot in ("subject", "object"):
        starts = [
            text.find(name) for text, name in zip(table["sentence"], table[slot], strict=True)
        ]
        table[f"{slot}_start"] = starts
        table[f"{slot}_end"] = starts + table[slot].str.len()
    return Facts.from_frame(table)


SAMPLES = {
    sample.key: sample
    for sample in (
        Sample(
            "wordnet",
            "WordNet",
            "Places, people, myths and things in seven KB relations, with patterns from their "
            "dictionary definitions.",
            "WordNet 3.0, copyright 2006 by Princeton University, used under its licence.",
            lambda: Facts.from_frame(_table("wordnet", "facts.tsv.gz")),
        ),
        Sample(
            "classroom",
            "Classroom matrix",
            "Twenty pairs of well-known people and places in eight relations, small enough to see "
            "whole.",
            "True facts, written for this project.",
            _classroom,
        ),
        Sample(
            "synthetic",
            "Synthetic world",
            "Invented people, companies and places, with noisy patterns and planted one-way "
            "implications.",
            "Made by a seeded generator; nothing in it is real.",
            lambda: synthetic_world().facts,
        ),
        Sample(
            "documents",
            "Example documents",
            "Facts extracted from four short texts on scientists, writers, composers and places, "
            "with a KB that has gaps.",
            "True facts, written for this project.",
            lambda: extract(*example_documents()).facts,
        ),
    )
}
"""The samples by key. The first is the default."""


def load_sample(key: str) -> Facts:
    """Load one of the data sets that come with the package.

    Args:
        key: `"wordnet"`, `"classroom"`, `"synthetic"` or `"documents"`.

    Returns:
        Its facts.
    """
    if key not in SAMPLES:
        raise UnischemaError(f"There is no sample {key!r}. Choose one of {', '.join(SAMPLES)}.")
    return SAMPLES[key].load()
