"""Every model on nyt: accuracy against the judgments, and the time of one fit on all the facts."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import unischema
from benchmarks.common import SEEDS, Judged, compile_kernels, duration, table, timed

MODELS: list[dict[str, Any]] = [
    *({"preset": "paper", "components": letters} for letters in ("N", "F", "NF", "NFE")),
    {"preset": "default"},
    {"preset": "fast"},
    *(
        {"components": "F", "optimizer": name}
        for name in ("bpr", "als", "bpr+als", "logistic", "nmf")
    ),
    *({"components": letter} for letter in "EPWSKRDCB"),
    *({"preset": name} for name in ("machine", "biased-mf", "linear", "distant")),
]
_SEEDED = 6
"""The first so many get every seed, and the others one."""


def rows(nyt: Judged) -> Iterator[list[Any]]:
    for place, options in enumerate(MODELS):
        found = []
        for seed in SEEDS if place < _SEEDED else SEEDS[:1]:
            model, seconds = timed(unischema.train, nyt.facts, holdout=0, seed=seed, **options)
            found.append([*nyt.figures(model)[["MAP", "weighted MAP"]], seconds])
        *accuracy, seconds = np.mean(found, axis=0).tolist()
        name = " ".join(f"--{key} {value}" for key, value in options.items())
        yield [f"`{name}`", len(found), *accuracy, duration(seconds)]


if __name__ == "__main__":
    compile_kernels()
    table(
        ["options", "seeds", "MAP", "weighted MAP", "time"], rows(Judged(Path(sys.argv[1], "nyt")))
    )
