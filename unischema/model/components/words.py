"""W: θ(r, t) = a_r · Σ x_w u[w] over the words and word pairs w in the patterns of t."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.model.pooling import Pooling, bag_of, unit_rows
from unischema.model.settings import Settings
from unischema.progress import Callback


@dataclass(frozen=True, eq=False)
class PatternWords(Pooling):
    vocabulary: pd.Index
    words: sparse.csr_array
    """(relations, vocabulary)"""

    per_pattern: ClassVar[bool] = True

    @classmethod
    def prepare(cls, facts: Facts, settings: Settings, watch: Callback) -> dict[str, Any]:
        vocabulary, words = pattern_words(facts)
        return {"vocabulary": vocabulary, "words": words}

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        words = self.words
        if pairs.has_new:
            new = bag_of(pairs.new_patterns, tokens, self.vocabulary)[1]
            words = sparse.vstack([words, new], format="csr")
        counts = pairs.observed @ words
        counts.data **= 0.5
        return unit_rows(counts)

    def known_words(self, pattern: str) -> list[str]:
        single = (token for token in tokens(pattern) if " " not in token.partition("”")[0])
        return [word for word in single if word in self.vocabulary]

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return self.vocabulary[inputs].tolist()


def pattern_words(facts: Facts) -> tuple[pd.Index, sparse.csr_array]:
    """The vocabulary, and the tokens of each relation. A KB relation has none."""
    return bag_of(facts.relations.where(~facts.is_kb, ""), tokens)


def tokens(pattern: str) -> list[str]:
    """A pattern's words, marked with its direction, and each two neighbouring steps.

    >>> tokens("Y hired X")
    ['“hired” (Y first)', '“Y hired”', '“hired X”']
    """
    if path := re.fullmatch(r"path#[^|]*\|(.*)\|[^|]*?(:INV)?", pattern):
        steps = re.split("<-|->", path[1])[1:-1]
        words, backward = steps[1::2], bool(path[2])
        steps = ["Y", *steps, "X"] if backward else ["X", *steps, "Y"]
    else:
        steps = [
            w if w in ("X", "Y") else w.lower() for w in re.findall(r"[^\W_]+|[^\w\s]", pattern)
        ]
        if steps and not {"X", "Y"} <= set(steps):
            steps = ["X", *steps, "Y"]
        words = [step for step in steps if step not in ("X", "Y")]
        backward = bool(steps) and steps.index("Y") < steps.index("X")
    mark = " (Y first)" if backward else ""
    joined = [f"“{a} {b}”" + mark * ({a, b}.isdisjoint("XY")) for a, b in pairwise(steps)]
    return [f"“{word}”{mark}" for word in words] + joined
