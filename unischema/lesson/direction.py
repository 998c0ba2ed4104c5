"""Implication against synonymy, on the text patterns alone."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from unischema.lesson.classroom import Classroom
from unischema.lesson.film import Lesson, record

PREMISE, CONCLUSION = "X historian at Y", "X professor at Y"


def chances(lesson: Lesson) -> np.ndarray:
    """(rows, patterns): N's scores as σ(slope · θ + offset), fitted to each column's own cells.

    A cell whose row has no clue, no pattern that ever met its column, gets 0.
    BPR fixes no offset, so raw scores cannot show a direction. Twenty pairs leave none to hold out;
    N can do without, as it never takes a fact as evidence for itself.
    """
    room = lesson.room.observing(lesson.room.observed & ~lesson.room.is_kb)
    scores = record(room, lesson.learner("N", room), frames=2).scores[-1]
    patterns = np.flatnonzero(~room.is_kb)
    return np.column_stack([_fitted(scores[:, c], room.observed[:, c]) for c in patterns])


def similarities(room: Classroom) -> np.ndarray:
    """(patterns, patterns) the cosine of two patterns' columns, the same in both directions."""
    cells = room.observed[:, ~room.is_kb].astype(float)
    cells /= np.sqrt(np.maximum(cells.sum(axis=0), 1))
    return cells.T @ cells


def synonyms(room: Classroom, least: float) -> np.ndarray:
    """(patterns,) the cluster of each, when patterns at least this similar are merged."""
    return connected_components(similarities(room) >= least - 1e-9)[1]


def filled_by_synonyms(room: Classroom, least: float) -> np.ndarray:
    """bool (rows, patterns): a pair with any pattern of a cluster gets them all."""
    clusters = synonyms(room, least)
    return room.observed[:, ~room.is_kb] @ (clusters[:, None] == clusters)


def _fitted(scores: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Logistic regression on one score, with just enough penalty to stay finite."""
    has_clue = scores != 0
    x = np.column_stack([scores / (scores.std() or 1), np.ones(len(scores))]) * has_clue[:, None]

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ weights
        loss = np.logaddexp(0, z).sum() - z @ observed + 0.005 * weights @ weights
        return loss, (expit(z) - observed) @ x + 0.01 * weights

    return has_clue * expit(x @ minimize(objective, np.zeros(2), jac=True, tol=1e-3).x)
