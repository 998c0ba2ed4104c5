"""The order in which to judge a ranking, and what the verdicts have changed in it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from unischema.analysis.catalogue import highest
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import UNJUDGED, keys_of
from unischema.facts.drawing import INFORMATIVE, RANDOM
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.threads import serial_blas
from unischema.training.feedback.reranking import PENALTY, Inputs, features_of, usual_variances

_POOL, _REMEMBERED = 300, 200
"""How many uncertain predictions and recent judgments are considered. The cost is cubic in
their number, and the next fact must be ready at once."""
_LEVEL_VARIANCE = 0.25
"""The prior variance of an offset to all log-odds, and of one per relation. A standard deviation
of 0.5 says that the probabilities may all be off by some ten points."""
_COMPARED = 1_000
"""Changes of rank are shown for the head of the list only, since nobody reads further."""


def next_to_judge(ranking: Ranking, order: str, count: int) -> Ranking:
    """The first `count` of these unjudged facts, in an order that `facts.drawing` names."""
    if order == INFORMATIVE and len(ranking):
        with serial_blas:
            return _most_informative(ranking)[:count]
    if order == RANDOM:
        # An order that follows from the facts alone lets judging stop and go on.
        ids = pd.DataFrame(np.column_stack([ranking.entities, ranking.relations]))
        keys = pd.util.hash_pandas_object(ids, index=False).to_numpy()
        return ranking[highest(keys.astype(float), count)]
    return ranking[:count]


def _most_informative(ranking: Ranking) -> Ranking:
    """Sorted by how far a verdict on each fact would reduce the uncertainty about the others.

    The uncertainty is the posterior variance of `reranking`'s correction (Laplace's approximation).
    """
    model, facts, probabilities = ranking.model, ranking.model.facts, ranking.probabilities
    if probabilities is None:  # take the head of the list as the uncertain part
        probabilities = expit(-np.arange(len(ranking)) / _POOL)
    variance = np.nan_to_num(probabilities * (1 - probabilities)) + 1e-9
    pool = highest(variance, _POOL)
    ranking, variance, n = ranking[pool], variance[pool], len(pool)
    frame = ranking.to_frame()
    if len(judged := model.judged):
        judged = judged[judged["relation"].isin(frame["relation"])].dropna(subset="score")
        frame = pd.concat([frame, judged.tail(_REMEMBERED)])
    ids = facts.find_relations(frame["relation"])
    inputs = Inputs.of(model, *features_of(model, Pairs.of_names(facts, frame), ids))
    centre, scale = inputs.standardized(slice(n), usual_variances(scoring.origin(model)))
    x = (inputs.values - centre) / scale
    prior = _LEVEL_VARIANCE + (ids[:, None] == ids) * (_LEVEL_VARIANCE + x @ x.T / PENALTY)
    noise = np.eye(len(x) - n) / variance.mean()
    posterior = prior[:n, :n] - prior[:n, n:] @ np.linalg.solve(
        prior[n:, n:] + noise, prior[n:, :n]
    )
    gain = variance @ posterior**2 / (posterior.diagonal() + 1 / variance)
    return ranking[np.argsort(-gain, kind="stable")]


def rank_changes(before: Ranking, after: Ranking, judgments: pd.DataFrame) -> pd.DataFrame:
    """The top unjudged facts of `after`, with their ranks among the unjudged `before` and `after`.

    Those that rose most come first. A fact that was far down counts as just past the head.
    """
    heads = [some[: _COMPARED + len(judgments)] for some in (before, after)]
    old, new = (h[h.verdicts(judgments) == UNJUDGED][:_COMPARED].to_frame() for h in heads)
    earlier = keys_of(old).get_indexer(keys_of(new)) + 1.0
    new = new.assign(before=np.where(earlier, earlier, np.inf), after=np.arange(len(new)) + 1.0)
    rise = np.log(new["before"].clip(upper=_COMPARED + 1) + 10) - np.log(new["after"] + 10)
    return new.iloc[np.argsort(-rise.to_numpy(), kind="stable")]
