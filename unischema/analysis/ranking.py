"""Scored facts, kept as ids so that millions can be counted before a few are named."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from unischema.analysis.estimates import AtThreshold, at_threshold
from unischema.analysis.review.verdicts import TRUE, UNJUDGED, VERDICTS, verdict_codes
from unischema.analysis.selection import best_first, by_falling_score
from unischema.facts.indexing import distinct_rows
from unischema.facts.table import names_frame
from unischema.model import scoring
from unischema.model.model import Model
from unischema.model.pairs import entity_ids, fits_arity

_ARRAYS = ("entities", "relations", "scores", "groups")


@dataclass(frozen=True, eq=False)
class Ranking:
    model: Model
    entities: np.ndarray
    """(n, arity) ids; those past the model's own entities are in `new_entities`."""
    relations: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    """Each pair's group of `coverage`."""
    new_entities: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))
    notes: tuple[str, ...] = ()
    """What the user should know of it, such as what was left out."""
    unrated: tuple[str, ...] = ()
    """Why some of the relations that were asked for have no probabilities."""
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The candidates that have no row, each with its `reason`."""

    @classmethod
    def empty(cls, model: Model) -> Self:
        none = np.zeros(0, np.int8)
        return cls(model, model.facts.pairs[:0], none.astype(int), none.astype(np.float32), none)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in _ARRAYS})

    def followed_by(self, others: Sequence[Ranking]) -> Self:
        arrays = {n: np.concatenate([getattr(r, n) for r in (self, *others)]) for n in _ARRAYS}
        return replace(self, **arrays)  # type: ignore[arg-type]

    @cached_property
    def probabilities(self) -> np.ndarray | None:
        """NaN for a relation that gets none, and None if that is all of them."""
        calibration = self.model.calibration
        if calibration is None or (len(self) and not calibration.covers[self.relations].any()):
            return None
        return expit(calibration.log_odds(self.scores, self.relations)).astype(np.float32)

    def under(self, model: Model) -> Self:
        """As another calibration of the same model scores it."""
        cells = self.relations, self.groups
        scores = self.scores + (scoring.bias(model)[cells] - scoring.bias(self.model)[cells])
        return replace(self, model=model, scores=scores)

    def top(self, limits: np.ndarray) -> Self:
        """Each relation's `limits[relation]` best (0 for all)."""
        counts = np.bincount(self.relations, minlength=len(limits))
        if ((limits == 0) | (counts <= limits)).all():
            return self
        order = by_falling_score(self.relations, self.scores)
        relations = self.relations[order]
        place = np.arange(len(order)) - (np.cumsum(counts) - counts)[relations]
        return self[order[(place < limits[relations]) | (limits[relations] == 0)]]

    def best_first(self) -> Self:
        """By probability, and then by score."""
        order = best_first(self.scores)
        if (probabilities := self.probabilities) is not None:
            order = order[best_first(np.nan_to_num(probabilities[order], nan=-1))]
        return self[order]

    def at_threshold(self, threshold: float) -> AtThreshold:
        """What a threshold keeps. Recall is a share of the true facts expected in this ranking."""
        is_true = self.verdicts(self.model.judged) == TRUE
        return at_threshold(
            self.model, self.scores, self.relations, self.groups, is_true, threshold
        )

    def find(self, facts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The positions of those of these facts that it has, and the last row that names each."""
        known = self.model.facts
        if facts.empty:
            return np.zeros(0, int), np.zeros(0, int)
        rows = np.flatnonzero(fits_arity(facts, known))
        facts = facts.iloc[rows]
        entities, _ = entity_ids(known, facts, self.new_entities)
        wanted = np.vstack([known.find_relations(facts["relation"]), entities.T])
        own = np.vstack([self.relations, self.entities.T])
        at = np.flatnonzero(np.all([np.isin(*ids) for ids in zip(own, wanted, strict=True)], 0))
        if not len(at):
            return at, at
        keys, distinct = distinct_rows(np.hstack([wanted, own[:, at]]).astype(np.int32))
        last = np.full(len(distinct), -1)
        np.maximum.at(last, keys[: len(rows)], rows)
        found = last[keys[len(rows) :]]
        return at[found >= 0], found[found >= 0]

    def verdicts(self, judgments: pd.DataFrame) -> np.ndarray:
        """One of `VERDICTS` for each fact."""
        verdicts, (at, rows) = np.full(len(self), UNJUDGED), self.find(judgments)
        if len(at):
            verdicts[at] = np.array(VERDICTS)[verdict_codes(judgments)[rows]]
        return verdicts

    def to_frame(self) -> pd.DataFrame:
        """`subject relation object [arg3 ...] score [probability]`"""
        facts = self.model.facts
        names = (
            facts.entities.append(self.new_entities) if len(self.new_entities) else facts.entities
        )
        frame = names_frame(names, self.entities).assign(score=self.scores)
        frame.insert(1, "relation", facts.relations.take(self.relations))
        probabilities = self.probabilities
        return frame if probabilities is None else frame.assign(probability=probabilities)
