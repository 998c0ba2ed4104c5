"""Picking the best cells of a block of scores."""

import numpy as np

from unischema.facts.indexing import stable_order

_GROUP = 16


def best_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """(rows, min(k, columns)) the columns of each row's k highest scores, in no order."""
    rows, columns = scores.shape
    if k >= columns:
        return np.broadcast_to(np.arange(columns), scores.shape)
    groups = columns // _GROUP
    if groups < 4 * k:
        return np.argpartition(scores, -k, axis=1)[:, -k:]
    # The k best scores lie in the k groups with the best maxima, and maxima are cheap.
    maxima = scores[:, : groups * _GROUP].reshape(rows, _GROUP, groups).max(axis=1)
    members = best_columns(maxima, k)[:, None, :] + groups * np.arange(_GROUP)[:, None]
    left_over = np.arange(groups * _GROUP, columns)
    shortlist = np.hstack([members.reshape(rows, -1), np.tile(left_over, (rows, 1))])
    values = scores.ravel().take(shortlist + columns * np.arange(rows)[:, None])
    return np.take_along_axis(shortlist, np.argpartition(values, -k, axis=1)[:, -k:], axis=1)


def best_cells(scores: np.ndarray, k: int, floors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each row's k best cells (0 for all) that are above its floor."""
    if k == 0:
        return np.divmod(np.flatnonzero(scores > floors[:, None]), scores.shape[1])
    columns = best_columns(scores, k)
    rows, places = np.nonzero(np.take_along_axis(scores, columns, axis=1) > floors[:, None])
    return rows, columns[rows, places]


def by_falling_score(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The order by group, then by falling score: one sort of integers, not two."""
    return np.argsort((groups.astype(np.int64) << 32) + _falling(scores))


def best_first(scores: np.ndarray) -> np.ndarray:
    """A stable order by falling score."""
    return stable_order(_falling(scores))


def _falling(scores: np.ndarray) -> np.ndarray:
    """32-bit integers that rise as the scores, in single precision, fall."""
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, bits & 0x7FFFFFFF, -bits)
