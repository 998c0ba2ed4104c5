"""Implication against synonymy, on the text patterns alone."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from unischema.lesson.classroom import Classroom
from unischema.lesson.trace import Lesson, record

PREMISE, CONCLUSION = "X historian at Y", "X professor at Y"


def chances(lesson: Lesson) -> np.ndarray:
    """(rows, patterns): N's scores as σ(slope · θ + offset), fitted to each column's own cells.

    A cell gets 0 if no pattern of its row shares a pair with its column. BPR learns no offset, so
    raw scores cannot show a direction. The fit needs no held-out facts, because N never takes a
    fact as evidence for itself.
    """
    classroom = lesson.classroom.observing(lesson.classroom.observed & ~lesson.classroom.is_kb)
    scores = record(classroom, lesson.learner("N", classroom), frames=2).scores[-1]
    patterns = np.flatnonzero(~classroom.is_kb)
    return np.column_stack([_fitted(scores[:, c], classroom.observed[:, c]) for c in patterns])


def similarities(classroom: Classroom) -> np.ndarray:
    """(patterns, patterns) the cosine of two patterns' columns, the same in both directions."""
    cells = classroom.observed[:, ~classroom.is_kb].astype(float)
    cells /= np.sqrt(np.maximum(cells.sum(axis=0), 1))
    return cells.T @ cells


def synonyms(classroom: Classroom, least: float) -> np.ndarray:
    """(patterns,) the cluster of each, when patterns at least this similar are merged."""
    return connected_components(similarities(classroom) >= least - 1e-9)[1]


def filled_by_synonyms(classroom: Classroom, least: float) -> np.ndarray:
    """bool (rows, patterns): a pair with any pattern of a cluster gets them all."""
    clusters = synonyms(classroom, least)
    return classroom.observed[:, ~classroom.is_kb] @ (clusters[:, None] == clusters)


def _fitted(scores: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Logistic regression on one score, with just enough penalty to stay finite."""
    has_evidence = scores != 0
    x = (
        np.column_stack([scores / (scores.std() or 1), np.ones(len(scores))])
        * has_evidence[:, None]
    )

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ weights
        loss = np.logaddexp(0, z).sum() - z @ observed + 0.005 * weights @ weights
        return loss, (expit(z) - observed) @ x + 0.01 * weights

    return has_evidence * expit(x @ minimize(objective, np.zeros(2), jac=True, tol=1e-3).x)
