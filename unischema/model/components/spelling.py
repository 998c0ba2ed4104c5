"""S: θ(r, t) = Σ_i d[r, i] · Σ x_w u[w] over the name of t_i, its words, endings and shape."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.pairs import Pairs, rows_of
from unischema.model.pooling import Pooling, bag_of, unit_rows
from unischema.model.settings import Settings
from unischema.progress import Callback

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, eq=False)
class Spelling(Pooling):
    vocabulary: pd.Index
    spellings: sparse.csr_array
    """(entities, vocabulary)"""

    per_slot: ClassVar[bool] = True
    dim: ClassVar[int] = 96
    epochs: ClassVar[int] = 4

    @classmethod
    def prepare(cls, facts: Facts, settings: Settings, watch: Callback) -> dict[str, Any]:
        vocabulary, spellings = bag_of(facts.entities, tokens)
        return {"vocabulary": vocabulary, "spellings": unit_rows(spellings)}

    @classmethod
    def most_inputs(cls, facts: Facts) -> int:
        return 2 * len(facts.entities)

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        ids = pairs.entities[:, slot]
        inputs = rows_of(self.spellings, ids)
        if len(pairs.new_entities):
            new = unit_rows(bag_of(pairs.new_entities, tokens, self.vocabulary)[1])
            inputs = inputs + rows_of(new, ids - self.spellings.shape[0])
        return inputs

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return self.vocabulary[inputs].tolist()


def tokens(name: str) -> list[str]:
    """
    >>> tokens("Oslo")
    ['is “Oslo”', 'shape “Aa”', 'has “oslo”', 'starts “oslo”', 'ends “lo”', 'ends “slo”']
    """
    words = _WORD.findall(name.lower()) or [name]
    kinds = "".join(
        "A" if c.isupper() else "a" if c.isalpha() else "9" if c.isdigit() else c for c in name
    )
    shape = "".join(kind for kind, last in zip(kinds, "\0" + kinds, strict=False) if kind != last)
    return [
        f"is “{name}”",
        f"shape “{shape}”",
        *(f"has “{word}”" for word in words),
        f"starts “{words[0]}”",
        *(f"ends “{words[-1][-length:]}”" for length in (2, 3)),
    ]
