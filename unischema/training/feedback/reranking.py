"""What judgments say of a relation's other predictions, beyond what their scores say.

Judged facts mostly come from the top of a list. A correction that may move along the score itself
would learn that selection, and ruin the ranking. So the verdicts are first explained by a free line
in the score. What is left goes to a penalized term in the parts' features, from which the score has
been regressed out, and only that term is added to the relation's rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from unischema.caching import once_per
from unischema.model import scoring
from unischema.model.coverage import USUAL
from unischema.model.model import Model
from unischema.model.pairs import Pairs, cell_positions
from unischema.model.part import Matrix, evenly

PENALTY = 0.5
"""On the term's weights, where all the features together have a variance of 1."""
_OFFSET_PENALTY, _SLOPE_PENALTY = 0.1, 1.0
"""Weak, so that the free line absorbs how the judged facts were selected."""
_LINE_PENALTY = 4.0
"""Ridge penalty on the regression of the features on the score."""
_MOST_PER_RELATION = 2_000
"""Only the latest so many verdicts are fitted, which keeps the update instant."""
_LIST_DEPTH = 1_000
"""The features are standardized over a sample of the top of the list, which is what users read."""
_LEAST_COMPARED, _COMPARED_PER_VERDICT = 100, 20
"""The sample's size, which keeps the cost in step with the verdicts. It goes by a relation's own
verdicts, so that those on other relations leave its order alone."""


class Inputs(NamedTuple):
    """Some cells' features: those columns of each part that any of them uses."""

    values: np.ndarray
    parts: np.ndarray
    columns: np.ndarray
    """With `parts`, where each column of `values` is from."""

    @classmethod
    def of(cls, model: Model, features: list[Matrix], weights: np.ndarray) -> Inputs:
        """`weights` are (parts, cells), as `scoring.weights` gives them."""
        values, columns = [], []
        for part, x, weight in zip(model.parts, features, weights, strict=True):
            used = np.flatnonzero((abs(x).sum(axis=0) > 0) & part.adjustable())
            values.append(_dense(x[:, used]) * weight[:, None])
            columns.append(used)
        parts = np.repeat(np.arange(len(columns)), list(map(len, columns)))
        return cls(np.hstack(values).astype(float), parts, np.concatenate(columns))

    def standardized(self, among: slice, least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A centre and a scale for each column, so that all parts count alike `among` some rows.

        A part's variance is taken to be at `least` that, or a few rows that happen to be alike
        would magnify every other pair's difference from them.
        """
        values = self.values[among]
        totals = np.maximum(np.bincount(self.parts, values.var(axis=0), len(least)), least)
        return values.mean(axis=0), np.sqrt(totals * len(totals) + 1e-12)[self.parts]


@once_per
def usual_variances(model: Model) -> np.ndarray:
    """(parts,) that of each one's features over the table's pairs, at its greatest weight."""
    rows = evenly(model.facts.n_pairs, _LIST_DEPTH)
    features = (part.features(Pairs.of_rows(model.facts, rows)) for part in model.parts)
    variances = [(x * x).mean(axis=0).sum() - (x.mean(axis=0) ** 2).sum() for x in features]
    most = 1 if model.graph_weights is None else np.maximum(model.graph_weights, 1)
    return np.array(variances) * most**2


def features_of(
    model: Model, pairs: Pairs, relations: np.ndarray
) -> tuple[list[Matrix], np.ndarray]:
    """Each part's features of these cells, and its weights for them."""
    hidden = pairs.hiding(relations)
    weights = scoring.weights(model, scoring.groups(model, pairs, relations), relations)
    return [part.features(hidden) for part in model.parts], weights


def reordered(model: Model, judged: pd.DataFrame) -> Model:
    """`judged` is as in `Model`. The features of facts that were trained on are not used."""
    facts = model.facts
    judged = judged.dropna(subset="score").groupby("relation").tail(_MOST_PER_RELATION)
    if judged.empty:
        return model
    ids = facts.find_relations(judged["relation"])
    scores, true = judged["score"].to_numpy(float), judged["label"].to_numpy(bool)
    is_observed = cell_positions(facts, judged) >= 0
    relations, verdicts = np.unique(ids, return_counts=True)
    pairs = Pairs.of_names(facts, judged)
    sizes = np.maximum(_LEAST_COMPARED, _COMPARED_PER_VERDICT * verdicts)
    listed, owners = _heads_of_lists(model, relations, sizes)
    features, weights = features_of(model, pairs, ids)
    of_listed, of_owners = features_of(model, listed, owners)
    rows, constants = [part.rows.copy() for part in model.parts], np.zeros(len(facts.relations))
    least = usual_variances(scoring.origin(model))
    for relation in relations:
        own, others = np.flatnonzero(ids == relation), np.flatnonzero(owners == relation)
        some = [_stacked(x[own], y[others]) for x, y in zip(features, of_listed, strict=True)]
        counted = np.hstack([weights[:, own], of_owners[:, others]])
        inputs, before = Inputs.of(model, some, counted), [_dense(r[[relation]])[0] for r in rows]
        now = np.sum([w * (x @ row) for x, w, row in zip(some, counted, before, strict=True)], 0)
        slope, z = _log_odds(model, relation, scores[own], judged["group"].to_numpy()[own])
        term, along, constant = _term(inputs, least, slope * now, z, true[own], is_observed[own])
        constants[relation] = constant / slope
        for i, row in enumerate(before):
            change = -along * row
            change[inputs.columns[inputs.parts == i]] += term[inputs.parts == i] / slope
            rows[i] = _added(rows[i], relation, change)
    parts = tuple(part.with_rows(new) for part, new in zip(model.parts, rows, strict=True))
    return _moved_by(scoring.corrected(model, parts=parts), -constants)


def _term(
    inputs: Inputs,
    least: np.ndarray,
    scores: np.ndarray,
    z: np.ndarray,
    true: np.ndarray,
    is_observed: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """The change in z, as `values @ term - along * scores + constant`.

    `scores` are in the units of z. The first rows are the judged facts.
    Any others are what they are compared with.
    """
    from scipy.optimize import minimize  # slow to import, and most commands do without

    n = len(true)
    among = slice(n, None) if len(scores) > n else slice(n)
    centre, scale = inputs.standardized(among, least)
    x, away = (inputs.values - centre) / scale, scores - scores[among].mean()
    # A few scores that lie close together would give wild lines, so the slopes are shrunk.
    lines = away[among] @ x[among] / (away[among] @ away[among] + _LINE_PENALTY)
    residuals = (x - np.outer(away, lines))[:n] * ~is_observed[:, None]
    design = np.column_stack([residuals, np.ones(n), z - z.mean()])
    penalties = np.r_[np.full(len(scale), PENALTY), _OFFSET_PENALTY, _SLOPE_PENALTY]

    def objective(p: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = z + design @ p
        loss = np.logaddexp(0, log_odds).sum() - log_odds @ true + penalties @ p**2 / 2
        return loss, (expit(log_odds) - true) @ design + penalties * p

    found = minimize(objective, 0 * penalties, jac=True, method="L-BFGS-B", tol=1e-6).x[:-2]
    along = float(found @ lines)
    return found / scale, along, along * scores[among].mean() - float(found @ (centre / scale))


def _log_odds(
    model: Model, relation: int, scores: np.ndarray, groups: np.ndarray
) -> tuple[float, np.ndarray]:
    """A slope, and z. Without a calibration, the judged facts' own spread stands in."""
    calibration = model.uncorrected
    if calibration and calibration.covers[relation]:
        biased = scores + calibration.bias[relation, groups]
        return calibration.slope, calibration.linear(biased, np.array(relation))
    slope = 1 / (scores.std() + 0.1 * np.abs(scores).mean() + 1e-9)
    return slope, slope * (scores - scores.mean())


def _heads_of_lists(
    model: Model, relations: np.ndarray, sizes: np.ndarray
) -> tuple[Pairs, np.ndarray]:
    """A sample of each relation's best pairs that have text and no KB fact, with that relation.

    The term is centred on them, so that it leaves the list's level to the calibration.
    """
    scores, rows = np.zeros((len(relations), 0), np.float32), np.zeros((len(relations), 0), int)
    for features in scoring.feature_blocks(model) if model.facts.has_text.any() else ():
        usual = features.groups == USUAL
        scores = np.hstack([scores, scoring.grid(model, features, relations)[:, usual]])
        rows = np.hstack([rows, np.tile(features.pairs.rows[usual], (len(relations), 1))])
        if scores.shape[1] > _LIST_DEPTH:
            best = np.argpartition(scores, -_LIST_DEPTH, axis=1)[:, -_LIST_DEPTH:]
            scores, rows = (np.take_along_axis(some, best, axis=1) for some in (scores, rows))
    rows = np.take_along_axis(rows, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    samples = [best[evenly(len(best), size)] for best, size in zip(rows, sizes, strict=True)]
    owners = relations.repeat([len(sample) for sample in samples])
    return Pairs.of_rows(model.facts, np.concatenate(samples)), owners


def _moved_by(model: Model, constants: np.ndarray) -> Model:
    """The model whose rows have put each relation's scores off by a constant, set right."""
    ids = model.facts.find_relations(model.judged["relation"])
    judged = model.judged.assign(score=model.judged["score"] + constants[ids])
    if (before := model.uncorrected) is None:
        return scoring.corrected(model, judged=judged)
    after = replace(before, offset=before.offset - before.slope * constants)
    return scoring.corrected(model, judged=judged, uncorrected=after)


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _stacked(above: Matrix, below: Matrix) -> Matrix:
    return (sparse.vstack if sparse.issparse(above) else np.vstack)([above, below])


def _added(rows: Matrix, relation: int, change: np.ndarray) -> Matrix:
    if not sparse.issparse(rows):
        rows[relation] += change
        return rows
    pick = sparse.csr_array(([np.float32(1)], ([relation], [0])), (rows.shape[0], 1))
    return rows + pick @ sparse.csr_array(change[None].astype(np.float32))
