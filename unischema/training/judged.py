"""Learning from judgments.

A fact judged true joins the facts. The optimizers know no false facts, so after training each
judged relation's rows take a small logistic correction, which also moves similar pairs.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from unischema.facts.cleaning import merge
from unischema.facts.table import KB, Facts, arguments_in
from unischema.model.model import Model
from unischema.model.pairs import Pairs

_PENALTY = 0.02
_MOST_PER_RELATION = 5_000


def decided(judgments: pd.DataFrame) -> pd.DataFrame:
    """The facts judged true or false, each with its last label."""
    fact = ["subject", "relation", *arguments_in(judgments)[1:]]
    table = judgments.drop_duplicates(fact, keep="last").dropna(subset="label")
    return table[[*fact, "label"]].astype({"label": bool}).reset_index(drop=True)


def with_judgments(facts: Facts, judged: pd.DataFrame) -> Facts:
    """The facts with those judged true, and without those judged false."""
    true = judged[judged["label"]]
    if len(true):
        kinds = pd.Series(facts.kinds, facts.relations).reindex(true["relation"], fill_value=KB)
        facts = merge(facts, Facts.from_frame(true.assign(kind=kinds.to_numpy())))
    false = judged[~judged["label"]]
    rows, relations = (
        Pairs.of_names(facts, false).rows,
        facts.relations.get_indexer(pd.Index(false["relation"])),
    )
    width, cells = len(facts.relations), facts.cells
    wrong = (rows * width + relations)[(rows >= 0) & (relations >= 0)]
    kept = ~np.isin(cells[0].astype(np.int64) * width + cells[1], wrong)
    return facts.with_cells(cells[0][kept], cells[1][kept])


def corrected(model: Model, judged: pd.DataFrame) -> Model:
    rows = [part.rows.copy() for part in model.parts]
    ids = model.facts.relations.get_indexer(pd.Index(judged["relation"]))
    for relation in np.unique(ids[ids >= 0]):
        some = judged[ids == relation].tail(_MOST_PER_RELATION)
        same = np.full(len(some), relation)
        pairs = Pairs.of_names(model.facts, some)
        slope, log_odds = 1.0, model.cells(pairs, same)
        if calibration := model.calibration:
            slope = calibration.slope[relation]
            log_odds = calibration.log_odds(log_odds, same, pairs.covered(same))
        pairs = pairs.hiding(same)
        features = [part.features(pairs) for part in model.parts]
        # Each part's features count as unit vectors, however the part happens to be scaled.
        sizes = [float((x * x).sum()) / len(some) * len(features) or 1.0 for x in features]
        gram = np.zeros((len(some), len(some)))
        for x, size in zip(features, sizes, strict=True):
            gram = gram + x @ x.T / size
        pulls = _pulls(gram, log_odds, some["label"].to_numpy())
        for i, (x, size) in enumerate(zip(features, sizes, strict=True)):
            change = (pulls @ x / (size * slope)).astype(np.float32)
            if sparse.issparse(rows[i]):
                pick = sparse.csr_array(([np.float32(1)], ([relation], [0])), (rows[i].shape[0], 1))
                rows[i] = rows[i] + pick @ sparse.csr_array(change[None])
            else:
                rows[i][relation] += change * model.parts[i].adjustable()
    parts = tuple(replace(part, rows=new) for part, new in zip(model.parts, rows, strict=True))
    return replace(model, parts=parts, judged=judged)


def _pulls(gram: np.ndarray, log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How much of each judged pair's features to add: kernel logistic regression."""

    def objective(pulls: np.ndarray) -> tuple[float, np.ndarray]:
        moved = gram @ pulls
        z = log_odds + moved
        loss = np.logaddexp(0, z).sum() - z @ labels + _PENALTY * pulls @ moved / 2
        return loss, gram @ (expit(z) - labels + _PENALTY * pulls)

    return minimize(objective, np.zeros(len(labels)), jac=True, method="L-BFGS-B", tol=1e-6).x
