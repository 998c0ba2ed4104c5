"""Which relations imply which, in the model's eyes.

The model *believes* a relation of the pairs that were observed with it, and of as many again: the
unobserved pairs that it ranks highest. The strength of `premise → conclusion` is the share of the
premise's observed pairs of which the conclusion is believed. It has a direction, as in the paper:
historians at a university are professors there, but few professors are historians.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.analysis.catalogue import highest, pair_support
from unischema.analysis.evidence import observed_text
from unischema.analysis.lookup import relation_id
from unischema.analysis.neighbours import nearest
from unischema.analysis.spaces import space_of
from unischema.errors import UnischemaError
from unischema.facts.indexing import ones_at
from unischema.model import scoring
from unischema.model.coverage import NEW
from unischema.model.hubs import prominence
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import blocks
from unischema.progress import Callback, Progress, ignore, progress_bar

MOST_RELATIONS = 400
"""The overall list is among this many relations: KB relations, then the commonest patterns."""
LEAST_STRENGTH = 0.1
"""A rule that holds for fewer pairs than this share is not worth a reader's time."""
_RELATED = 40
"""One relation is compared with this many of each sort that `_related` finds."""
_CELLS_AT_ONCE = 8_000_000


def implications(
    model: Model, relation: str | None = None, top: int = 20, *, watch: Callback | None = None
) -> pd.DataFrame:
    """Which relations imply which, the surest first.

    Args:
        model: A trained model.
        relation: List only what it implies, and what implies it.
        top: How many to list, or 0 for all. With a `relation`, it counts for each direction.
        watch: As in `train`.

    Returns:
        `premise conclusion strength reverse_strength support`. The strength is the share of the
        premise's pairs for which the model believes the conclusion, and the support counts the
        pairs observed with both. Two relations are listed once, in their stronger direction.
    """
    facts = model.facts
    if top < 0:
        raise UnischemaError(f"top is {top}. Give a number of implications, or 0 for all.")
    if relation is None:
        ids = highest(prominence(facts), MOST_RELATIONS)
    else:
        ids = _related(model, relation_id(facts, relation))
    observed, sizes = facts.by_relation[ids], facts.support[ids]
    with progress_bar(watch) as watch:
        beliefs = believed(model, ids, watch)
    strength = (observed @ beliefs.T).toarray() / np.maximum(sizes, 1)[:, None]
    both = (observed @ observed.T).toarray().astype(int)
    stronger = (strength > strength.T) | np.triu(strength == strength.T, 1)
    premise, conclusion = np.nonzero(stronger & (strength >= LEAST_STRENGTH))
    # Three pairs of three prove less than ninety of a hundred, and pairs seen with both prove most.
    confidence = (strength * sizes[:, None] + both)[premise, conclusion] / (sizes[premise] + 10)
    groups = [premise >= 0] if relation is None else [premise == 0, conclusion == 0]
    rows = np.concatenate(
        [highest(np.where(group, confidence, -np.inf), top or len(group)) for group in groups]
    )
    premise, conclusion = premise[rows], conclusion[rows]
    return pd.DataFrame(
        {
            "premise": facts.relations.take(ids[premise]),
            "conclusion": facts.relations.take(ids[conclusion]),
            "strength": strength[premise, conclusion],
            "reverse_strength": strength[conclusion, premise],
            "support": both[premise, conclusion],
        }
    )


def examples(model: Model, premise: str, conclusion: str, top: int = 5) -> pd.DataFrame:
    """`subject object ... conclusion observed`: `top` pairs of the premise of each sort.

    The conclusion is `observed` for a pair, `predicted`, or `doubted` by the model.
    """
    facts = model.facts
    concluded = relation_id(facts, conclusion)
    rows = facts.by_relation[[relation_id(facts, premise)]].indices
    seen = np.isin(rows, facts.by_relation[[concluded]].indices)
    held = np.isin(rows, believed(model, np.array([concluded])).indices)
    sorts = {"observed": seen, "predicted": held & ~seen, "doubted": ~held}
    known = pair_support(facts)[rows]
    chosen = [rows[highest(np.where(sort, known, -np.inf), top)] for sort in sorts.values()]
    rows = np.concatenate(chosen)
    return facts.pair_names(rows).assign(
        conclusion=np.repeat(list(sorts), list(map(len, chosen))),
        observed=observed_text(Pairs.of_rows(facts, rows)),
    )


def believed(model: Model, relations: np.ndarray, watch: Callback = ignore) -> sparse.csr_array:
    """(relations, pairs) 1 where the model believes the relation of the pair."""
    facts = model.facts
    best = [(np.zeros(0, int), np.zeros(0, np.float32))] * len(relations)
    floors, room = _floors(model, relations), facts.support[relations]
    done = 0
    for features in scoring.feature_blocks(model):
        pairs = features.pairs
        watch(Progress("Scoring the pairs", done / facts.n_pairs))
        done += len(pairs)
        for block in blocks(len(relations), _CELLS_AT_ONCE // len(pairs)):
            grid = _unobserved(
                pairs, relations[block], scoring.grid(model, features, relations[block])
            )
            for at, scores in enumerate(grid, block.start):
                new = np.flatnonzero(scores > floors[at])
                rows, scores = np.r_[best[at][0], pairs.rows[new]], np.r_[best[at][1], scores[new]]
                if len(rows) > room[at]:  # pairs that tie at the cut are all left out
                    floors[at] = np.partition(scores, -room[at] - 1)[-room[at] - 1]
                best[at] = rows[scores > floors[at]], scores[scores > floors[at]]
    owners = np.repeat(np.arange(len(relations)), [len(rows) for rows, _ in best])
    ranked = ones_at(owners, np.concatenate([r for r, _ in best]), (len(relations), facts.n_pairs))
    return ranked + facts.by_relation[relations]


def _floors(model: Model, relations: np.ndarray) -> np.ndarray:
    """The least score to believe. A graph needs one, since even its best rows may be poor."""
    if not (model.facts.is_graph and model.calibration):
        return np.full(len(relations), -np.inf)
    # Even odds of being true, before the KB's silence counts against them.
    calibration = model.calibration
    even_odds = calibration.scores_at(0.5) - calibration.bias[:, NEW]
    return np.nan_to_num(even_odds[relations], nan=-np.inf)


def _unobserved(pairs: Pairs, relations: np.ndarray, scores: np.ndarray) -> np.ndarray:
    scores[pairs.known[:, relations].T.nonzero()] = -np.inf
    if (fits := pairs.facts.fits(relations, pairs.entities)) is not None:
        scores[~fits] = -np.inf
    return scores


def _related(model: Model, relation: int) -> np.ndarray:
    """The relation, then those worth trying: its neighbours, and those that share its pairs."""
    facts = model.facts
    shared = (facts.by_relation[[relation]] @ facts.matrix).toarray()[0]
    shared[shared == 0] = -np.inf
    found = [highest(shared, _RELATED), highest(shared / (facts.support + 10), _RELATED)]
    with suppress(UnischemaError):  # the model may know nothing of it
        found.append(nearest(space_of(model, "relation"), relation, _RELATED // 2)[0])
    return np.r_[relation, np.setdiff1d(np.concatenate(found), [relation])]
