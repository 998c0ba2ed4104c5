"""Two-dimensional maps of a space, and its vectors for the Embedding Projector."""

import io
import zipfile
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from unischema.analysis.catalogue import highest, roles
from unischema.analysis.neighbours import nearest
from unischema.analysis.spaces import Space, What, space_of
from unischema.caching import once_per
from unischema.facts.export import to_projector
from unischema.facts.table import KB, TEXT
from unischema.model.model import Model
from unischema.progress import Callback, Progress, ignore

MOST_POINTS = 2_000
"""A map draws this many items, the best supported."""
MOST_EXPORTED = 20_000
"""The Embedding Projector runs in a browser, and slows down with more."""
AROUND = 80
"""The neighbours on a local map: as many as can be told apart on a screen."""
_TELLING_SHARE = 0.05
"""Two relations that share fewer of the first's pairs may do so by chance."""


class Map(NamedTuple):
    ids: np.ndarray
    points: np.ndarray
    """(ids, 2)"""
    vectors: np.ndarray

    def including(self, space: Space, wanted: np.ndarray) -> Map:
        """With these items too. One that it lacks goes among the three that are most like it."""
        new = wanted[~np.isin(wanted, self.ids)]
        if not len(new):
            return self
        vectors = space.vectors(new)
        closest = np.argsort(vectors @ self.vectors.T, axis=1)[:, -3:]
        added = (new, self.points[closest].mean(axis=1), vectors)
        return Map(*map(np.concatenate, zip(self, added, strict=True)))


@once_per
def pca_map(space: Space) -> Map:
    """The two directions in which the best supported items differ most."""
    ids, vectors = space.best_supported(MOST_POINTS)
    return Map(ids, _principal(vectors), vectors)


def local_map(space: Space, item: int, min_support: int | None = None) -> Map:
    """PCA of one item and its nearest alone, which shows what the whole map flattens."""
    ids = np.r_[item, nearest(space, item, AROUND, min_support)[0]]
    vectors = space.vectors(ids)
    return Map(ids, _principal(vectors), vectors)


def tsne_map(space: Space, watch: Callback = ignore) -> Map:
    """t-SNE keeps near items near, and takes some seconds."""
    watch(Progress("Arranging the points", 0.1))
    from sklearn.manifold import TSNE

    ids, points, vectors = start = pca_map(space)
    if len(ids) < 5 or not points[:, 0].any():
        return start
    method = TSNE(
        perplexity=min(30, (len(ids) - 1) / 3),
        init=points / points[:, 0].std() * 1e-4,
        max_iter=450,
        angle=0.7,
        random_state=0,
    )
    with threadpool_limits(1, "openmp"):  # its threads wait on each other when the cores are busy
        return Map(ids, method.fit_transform(vectors), vectors)


def kinds_of(space: Space, ids: np.ndarray) -> np.ndarray:
    """`kb` for a KB relation, and for a pair or entity that has a KB fact; otherwise `text`."""
    return np.where(_relations_of(space, ids) @ space.facts.is_kb > 0, KB, TEXT)


def main_relations(space: Space, ids: np.ndarray, most: int) -> np.ndarray:
    """For colouring: each item's relation among the `most` that cover these items best, or -1.

    A pair or entity gets one that it has, and a relation the one that it shares most pairs with.
    KB relations are used where there are any.
    """
    facts, counts = space.facts, _relations_of(space, ids)
    if space.what == "relation":
        counts = facts.by_relation[ids] @ facts.matrix
        counts.data[counts.data < _TELLING_SHARE * facts.support[ids][counts.tocoo().row]] = 0
    if facts.is_kb.any():
        counts = sparse.csr_array(counts * facts.is_kb)
    main = np.where(counts.sum(axis=1) > 0, counts.argmax(axis=1), -1)
    sizes = np.bincount(main[main >= 0], minlength=1)
    return np.where(np.isin(main, highest(sizes, most)), main, -1)


def projector_files(model: Model, what: What = "relation") -> bytes:
    """The model's vectors for TensorFlow's Embedding Projector.

    Args:
        model: A trained model.
        what: `"relation"`, `"pair"` or `"entity"`.

    Returns:
        The bytes of a zip with `vectors.tsv` and `metadata.tsv`, for the 20,000 best supported.
    """
    space = space_of(model, what)
    ids, vectors = space.best_supported(MOST_EXPORTED)
    about = space.names(ids).assign(kind=kinds_of(space, ids), support=space.support[ids])
    about.insert(0, "label", space.labels(ids))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        contents = to_projector(vectors.round(4), about)
        for name, content in zip(("vectors.tsv", "metadata.tsv"), contents, strict=True):
            archive.writestr(name, content)
    return stream.getvalue()


def _relations_of(space: Space, ids: np.ndarray) -> sparse.csr_array:
    """(ids, relations) how many facts of each relation an item has."""
    facts = space.facts
    if space.what == "relation":
        return sparse.eye_array(len(space), format="csr")[ids]
    if space.what == "pair":
        return facts.matrix[ids]
    return sum(roles(facts, slot)[ids] for slot in range(facts.arity))


def _principal(vectors: np.ndarray) -> np.ndarray:
    """The first two principal components, by a few rounds of subspace iteration."""
    centred = vectors - vectors.mean(axis=0)
    basis = np.random.default_rng(0).standard_normal((vectors.shape[1], 12), np.float32)
    for _ in range(8):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    left, sizes, _ = np.linalg.svd(centred @ basis, full_matrices=False)
    return np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]
