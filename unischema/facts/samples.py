"""The data sets that ship with the product. `data/README.md` gives their origins and licences."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.facts.synthetic import synthetic_world
from unischema.facts.table import Facts


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    description: str
    origin: str
    load: Callable[[], Facts] = field(repr=False)


def _classroom() -> Facts:
    table = pd.read_csv(bundled("data", "classroom", "facts.tsv"), sep="\t", na_filter=False)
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
    )
}
"""The samples by key. The first is the default."""


def load_sample(key: str) -> Facts:
    """The facts of one of `SAMPLES`."""
    if key not in SAMPLES:
        raise UnischemaError(f"There is no sample {key!r}. Choose one of {', '.join(SAMPLES)}.")
    return SAMPLES[key].load()
