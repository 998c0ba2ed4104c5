"""How the validation model, which is trained without some facts, did on those facts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from unischema.facts.table import KB, TEXT

ALL = "all"
GRAPH = "graph"
"""The kind of held-out KB facts whose pairs have no text, where other pairs have some."""
KIND_NAMES = {KB: "KB facts", GRAPH: "KB facts without text", TEXT: "patterns"}
LEAST_FACTS = 30
"""A figure or a probability from fewer held-out facts would be mostly noise."""


class Figure(NamedTuple):
    kind: str
    measure: str
    value: float
    chance: float
    """What a random order would get, or NaN if that is not known."""


@dataclass(frozen=True, eq=False)
class Validation:
    split: str
    """Equal for two runs exactly when they hid the same facts; only then do figures compare."""
    protocol: str
    """What was hidden, in a sentence."""
    per_relation: pd.DataFrame
    """`relation kind true ap chance`: the number of hidden facts, their AP, and that of chance."""
    ranking: pd.DataFrame
    """`query subject relation object ... score probability rank true kind`, by query and rank.

    A query is one ranked list: a relation, or in a graph an open fact. The frame has every hidden
    fact, and the best other answers of each query, which are unknown rather than false.
    """
    weights: dict[str, float]
    """The weight that each fit got in the sum."""
    ranks: dict[str, float]
    """Filtered MRR and Hits@k, for a graph; otherwise empty."""
    chance_ranks: dict[str, float]

    @property
    def kind(self) -> str:
        """The kind of facts that the headline figures are about."""
        return _headline_kind(self.per_relation)

    def map(self, kind: str | None = None, *, weighted: bool = False, of: str = "ap") -> float:
        """The mean AP, or that `of="chance"`, optionally weighted by the hidden facts."""
        return mean_ap(self.per_relation, kind, weighted=weighted, of=of)

    def counts(self) -> dict[str, int]:
        """The number of hidden facts of each kind that has any."""
        hidden = self.ranking[self.ranking["true"]]
        # A graph's fact is asked for twice, as subject and as object.
        distinct = hidden.drop(columns=["query", "score", "probability", "rank"]).drop_duplicates()
        counts = distinct["kind"].value_counts()
        return {kind: int(counts[kind]) for kind in KIND_NAMES if kind in counts}

    def figures(self) -> list[Figure]:
        """Those of the kinds that had enough hidden facts."""
        counts, figures = self.counts(), []
        ranked = GRAPH if GRAPH in counts else KB
        for kind in (kind for kind, count in counts.items() if count >= LEAST_FACTS):
            for measure, weighted in (("MAP", False), ("weighted MAP", True)):
                value, chance = (self.map(kind, weighted=weighted, of=c) for c in ("ap", "chance"))
                figures.append(Figure(kind, measure, value, chance))
            for measure, value in self.ranks.items() if kind == ranked else ():
                figures.append(Figure(kind, measure, value, self.chance_ranks.get(measure, np.nan)))
        return figures

    def too_few(self) -> list[str]:
        """A sentence for each kind that has no figures."""
        return [
            f"Held-out {KIND_NAMES[kind]}: only {count}, which is too few to measure."
            for kind, count in self.counts().items()
            if count < LEAST_FACTS
        ]

    def summary(self) -> list[str]:
        lines: dict[str, list[str]] = {}
        for kind, measure, value, chance in self.figures():
            title = f"Held-out {KIND_NAMES[kind]}:" if "MAP" in measure else "Filtered"
            lines.setdefault(title, []).append(f"{measure} {value:.3f}{beside(chance)}")
        return [f"{title} {', '.join(some)}" for title, some in lines.items()] + self.too_few()


def beside(chance: float) -> str:
    """What follows a figure, to show what a random order would get."""
    return "" if np.isnan(chance) else f" (chance {chance:.3f})"


def mean_ap(
    per_relation: pd.DataFrame, kind: str | None = None, *, weighted: bool = False, of: str = "ap"
) -> float:
    """MAP over the relations of one kind, of `ALL`, or by default of the headline kind."""
    kind = kind or _headline_kind(per_relation)
    rows = per_relation if kind == ALL else per_relation[per_relation["kind"] == kind]
    if rows.empty:
        return float("nan")
    return float(np.average(rows[of], weights=rows["true"] if weighted else None))


def _headline_kind(per_relation: pd.DataFrame) -> str:
    """The first kind with enough hidden facts, or else with any."""
    counts = per_relation.groupby("kind")["true"].sum()
    return max(KIND_NAMES, key=lambda kind: (counts.get(kind, 0) >= LEAST_FACTS, kind in counts))
