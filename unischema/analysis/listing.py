"""A ranking to browse: deep enough for any threshold, bounded, and quick to follow judgments."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from unischema.analysis.candidates import with_every_pair
from unischema.analysis.catalogue import highest
from unischema.analysis.predictions import rank, relation_ids, without_judged
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import FALSE, digest_of
from unischema.model.model import Model

FLOOR = 0.01
"""The lowest threshold that a listing serves."""
MOST_LISTED = 500_000
"""Shared among the relations, so that a page can filter the list at once."""
MOST_RELATIONS = 300
"""A listing over all pairs is of this many relations, the best supported of their kind."""
_DEEPER = 20
"""Judgments can raise all probabilities, so predictions down to `FLOOR` over this are kept."""
_FEWEST = 20
"""At least a screenful is listed, however improbable."""
_BY_SCORE = 1_000
"""The depth for each relation where there are no probabilities to cut by."""


class Listing:
    """`rank` for a `selection` of its arguments, with notes on whatever had to be left out.

    It goes down to the probability `FLOOR`, or further if that leaves next to nothing. Every
    candidate is in it, however improbable.
    """

    def __init__(self, model: Model, **selection: Any) -> None:
        self.model, self.selection, self.notes = model, selection, []
        self.candidates: pd.DataFrame | None = selection.get("candidates")
        facts = model.facts
        self.ids = relation_ids(model, selection.get("relations", ()), selection.get("kind"))
        if (count := len(self.ids)) > MOST_RELATIONS and not set(selection) - {"kind"}:
            self.notes.append(f"Only the {MOST_RELATIONS} commonest of {count:,} are listed here.")
            self.ids = self.ids[highest(facts.support[self.ids].astype(float), MOST_RELATIONS)]
            self.selection = {"relations": facts.relations.take(self.ids).tolist()}
        self.top = max(1, MOST_LISTED // max(len(self.ids), 1))
        rated = self.ids[model.calibration.covers[self.ids]] if model.calibration else []
        self.is_rated = len(rated) > 0
        if self.is_rated:
            self.ids = np.asarray(rated)
        else:
            self.top = min(self.top, _BY_SCORE)
        self.first = self._ranked(model, self.selection)
        self._again: dict[int, tuple[int, Ranking]] = {}

    def under(self, model: Model) -> Ranking:
        """The ranking by `model`: this listing's own model, or that one adapted to judgments."""
        ranking = self.first
        if self.candidates is not None:
            return ranking if model is self.model else self._ranked(model, self.selection)
        if model is not self.model:
            own = self._judged_relations(model)
            ranking = ranking[~np.isin(ranking.relations, list(own))].under(model)
            ranking = ranking.followed_by([some.under(model) for some in own.values()])
        notes = [*ranking.notes, *self.notes]
        if (probabilities := ranking.probabilities) is not None:
            best = np.nan_to_num(probabilities)
            ranking = ranking[probabilities >= best[highest(best, _FEWEST)].min(initial=FLOOR)]
        if len(ranking) and np.bincount(ranking.relations).max() >= self.top:
            notes.append(f"Each relation is cut off after its best {self.top:,}.")
        return replace(ranking, notes=tuple(notes)).best_first()

    def _judged_relations(self, model: Model) -> dict[int, Ranking]:
        """Only a relation's own judgments reorder it, so only that one is ranked again."""
        found, judged = {}, model.judged
        ids = model.facts.find_relations(judged.get("relation", []))
        earlier = model.facts.find_relations(self.model.judged.get("relation", []))
        for relation in np.intersect1d(np.r_[ids, earlier], self.ids).tolist():
            digest = digest_of(judged[ids == relation])
            if relation not in self._again or self._again[relation][0] != digest:
                only = {"relations": [model.facts.relations[relation]]}
                # Under the first model, it keeps no later one in memory.
                ranking = self._ranked(model, self.selection | only).under(self.model)
                self._again[relation] = digest, ranking
            found[relation] = self._again[relation][1]
        return found

    def _ranked(self, model: Model, selection: dict[str, Any]) -> Ranking:
        candidates = self.candidates
        if candidates is not None and "relation" in candidates:
            return rank(model, **selection)
        floor = FLOOR / _DEEPER if candidates is None else FLOOR
        if not self.is_rated:
            ranking = rank(model, top=self.top, **selection)
        elif len(ranking := rank(model, threshold=floor, top=self.top, **selection)) < _FEWEST:
            ranking = rank(model, top=_FEWEST, **selection)
        if candidates is None:
            return ranking
        return without_judged(with_every_pair(ranking, candidates, self.ids), [FALSE]).best_first()
