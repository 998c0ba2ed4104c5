"""A ranking to browse: deep enough for any threshold, and bounded whatever is asked."""

from dataclasses import replace
from typing import Any

import numpy as np

from unischema.analysis.catalogue import highest
from unischema.analysis.predictions import rank
from unischema.analysis.ranking import Ranking
from unischema.facts.table import KB
from unischema.model.model import Model

FLOOR = 0.01
"""The lowest threshold that a listing serves."""
MOST_LISTED = 500_000
MOST_RELATIONS = 300
"""A listing over all pairs is of this many relations, the best supported of their kind."""
_FEWEST = 20
_BY_SCORE = 1_000


def listing(model: Model, **selection: Any) -> Ranking:
    """`rank` for a `selection` of its arguments, with notes on whatever had to be left out.

    It goes down to the probability `FLOOR`, or further if that leaves next to nothing.
    """
    facts, notes = model.facts, []
    candidates = selection.get("candidates")
    if candidates is not None and "relation" in candidates:
        return rank(model, **selection)
    count = len(selection.get("relations", ()))
    if not count:
        kind = selection.get("kind")
        of_kind = facts.is_kb == (kind == KB) if kind else True
        ids = highest(np.where(of_kind, facts.support, -np.inf), len(facts.relations))
        if len(ids) > MOST_RELATIONS and not set(selection) - {"kind"}:
            notes.append(f"Only the {MOST_RELATIONS} commonest of {len(ids):,} are listed here.")
            ids = ids[:MOST_RELATIONS]
            selection |= {"relations": facts.relations.take(ids).tolist()}
        count = len(ids)
    top = max(1, MOST_LISTED // max(count, 1))
    if model.calibration is None:
        ranking = rank(model, top=(top := min(top, _BY_SCORE)), **selection)
    elif len(ranking := rank(model, threshold=FLOOR, top=top, **selection)) < _FEWEST:
        return replace(rank(model, top=_FEWEST, **selection), notes=tuple(notes))
    if len(ranking) and np.bincount(ranking.relations).max() == top:
        notes.append(f"Each relation is cut off after its best {top:,}.")
    return replace(ranking, notes=(*ranking.notes, *notes))
