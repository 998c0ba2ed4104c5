"""Scored facts, kept as ids so that millions can be counted before a few are named."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from unischema.analysis.selection import best_first, by_falling_score
from unischema.facts.table import names_frame
from unischema.model.model import Model


class AtThreshold(NamedTuple):
    """What a threshold keeps. Precision and recall are estimated from the probabilities."""

    kept: int
    precision: float
    recall: float


@dataclass(frozen=True, eq=False)
class Ranking:
    model: Model
    entities: np.ndarray
    """(n, arity) ids; those past the model's own entities are in `new_entities`."""
    relations: np.ndarray
    scores: np.ndarray
    covered: np.ndarray
    """Whether the KB has another fact about the pair, which lowers the probability."""
    new_entities: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))
    notes: tuple[str, ...] = ()
    """What was left out, for the user."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return replace(
            self,
            entities=self.entities[which],
            relations=self.relations[which],
            scores=self.scores[which],
            covered=self.covered[which],
        )

    @property
    def probabilities(self) -> np.ndarray | None:
        """None if the model is not calibrated."""
        return expit(self._standing).astype(np.float32) if self.model.calibration else None

    @cached_property
    def _standing(self) -> np.ndarray:
        """What ranks: log-odds, which compare across relations, or scores if there are none."""
        if calibration := self.model.calibration:
            return calibration.log_odds(self.scores, self.relations, self.covered)
        return self.scores

    def top(self, limits: np.ndarray) -> Self:
        """Each relation's `limits[relation]` best (0 for all)."""
        counts = np.bincount(self.relations, minlength=len(limits))
        if ((limits == 0) | (counts <= limits)).all():
            return self
        order = by_falling_score(self.relations, self._standing)
        relations = self.relations[order]
        place = np.arange(len(order)) - (np.cumsum(counts) - counts)[relations]
        return self[order[(place < limits[relations]) | (limits[relations] == 0)]]

    def best_first(self) -> Self:
        return self[best_first(self._standing)]

    def at_threshold(self, threshold: float) -> AtThreshold:
        """Recall is a share of the true facts expected in this whole ranking."""
        probabilities = self.model.calibrated().probability(
            self.scores, self.relations, self.covered
        )
        kept = probabilities[probabilities >= threshold]
        expected = float(kept.sum(dtype=float))
        precision = expected / len(kept) if len(kept) else float("nan")
        return AtThreshold(len(kept), precision, expected / (probabilities.sum(dtype=float) or 1))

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
