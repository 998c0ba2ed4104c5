"""M: θ(r, t) = a_r · Σ x_g u[g] over groups g of names, or patterns, with a similar meaning.

A pretrained encoder gives each text a vector. The vectors are clustered, and a text belongs to its
few nearest groups. That is as accurate on held-out facts as using the vectors themselves, and a
group can be named in an explanation.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.encoder import check_revision, encode, revision
from unischema.model.pairs import Pairs, rows_of
from unischema.model.part import blocks
from unischema.model.pooling import Pooling, unit_rows
from unischema.model.settings import Settings
from unischema.progress import Callback

MOST_GROUPS, TEXTS_PER_GROUP = 512, 8
"""A group needs several texts to generalize, and each group is a vector to learn."""
GROUPS_PER_TEXT, TEMPERATURE = 8, 0.1
"""A text belongs to its nearest groups, by a softmax of cosines, so no boundary is sharp."""


@dataclass(frozen=True, eq=False)
class Meaning(Pooling):
    centres: np.ndarray
    examples: pd.Index
    """The most typical text of each group."""
    groups: sparse.csr_array
    """(texts, groups)"""
    encoder: str = ""
    """The revision of the encoder that made the centres. Format 1 did not record it."""

    @staticmethod
    @abstractmethod
    def texts(facts: Facts) -> list[str]: ...

    @classmethod
    def prepare(cls, facts: Facts, settings: Settings, watch: Callback) -> dict[str, Any]:
        from sklearn.cluster import MiniBatchKMeans

        texts = cls.texts(facts)
        vectors = encode(texts, download=True, watch=watch)
        count = min(MOST_GROUPS, -(-len(texts) // TEXTS_PER_GROUP))
        clusters = MiniBatchKMeans(count, init="random", n_init=1, max_iter=10, random_state=0)
        centres = clusters.fit(vectors).cluster_centers_
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        groups = _nearest(vectors, centres)
        examples = pd.Index(texts, dtype="str")[groups.argmax(axis=0)]
        return {"centres": centres, "examples": examples, "groups": groups, "encoder": revision()}

    def describe(self, facts: Facts, inputs: np.ndarray) -> list[str]:
        return [f"means something like “{text}”" for text in self.examples[inputs]]

    def _with_new(self, texts: list[str]) -> sparse.csr_array:
        if not texts:
            return self.groups
        check_revision(self.encoder)
        new = _nearest(encode(texts), self.centres)
        return sparse.vstack([self.groups, new], format="csr")


class NameMeaning(Meaning):
    variant: ClassVar[str] = "of names"
    per_slot: ClassVar[bool] = True

    @staticmethod
    def texts(facts: Facts) -> list[str]:
        return facts.entities.tolist()

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        return rows_of(self._with_new(pairs.new_entities.tolist()), pairs.entities[:, slot])


class PatternMeaning(Meaning):
    variant: ClassVar[str] = "of patterns"
    per_pattern: ClassVar[bool] = True

    @staticmethod
    def texts(facts: Facts) -> list[str]:
        return [label(name) for name in facts.relations]

    def inputs(self, pairs: Pairs, slot: int) -> sparse.csr_array:
        return unit_rows(pairs.patterns @ self._with_new([label(p) for p in pairs.new_patterns]))


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> sparse.csr_array:
    """Each vector's weights on its nearest centres."""
    k, found = min(GROUPS_PER_TEXT, len(centres)), []
    for block in blocks(len(vectors), 16_384):
        similarity = vectors[block] @ centres.T
        nearest = np.argpartition(similarity, -k, axis=1)[:, -k:].astype(np.int32)
        weights = np.exp(np.take_along_axis(similarity, nearest, axis=1) / TEMPERATURE)
        starts = np.arange(len(nearest) + 1, dtype=np.int32) * k
        found.append(sparse.csr_array((weights.ravel(), nearest.ravel(), starts), similarity.shape))
    return unit_rows(sparse.vstack(found, format="csr"))
