"""How a model's twin, trained without some facts, did on those facts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unischema.facts.table import KB, TEXT

ALL = "all"


@dataclass(frozen=True, eq=False)
class Validation:
    split: str
    """Equal for two runs exactly when they hid the same facts; only then do figures compare."""
    protocol: str
    """What was hidden, in a sentence."""
    per_relation: pd.DataFrame
    """`relation kind true ap`: each relation's number of hidden facts, and average precision."""
    ranking: pd.DataFrame
    """`query subject relation object ... score probability rank true`, by query and rank.

    A query is one ranked list: a relation, or in a graph an open fact. The frame has every hidden
    fact, and the best other answers of each query, which are unknown rather than false.
    """
    weights: dict[str, float]
    """The weight that each fit got in the sum."""
    ranks: dict[str, float]
    """Filtered MRR and Hits@k, for a graph; otherwise empty."""

    @property
    def kind(self) -> str:
        """The kind of relation that the headline figures are about: KB, if any was hidden."""
        return _headline_kind(self.per_relation)

    def map(self, kind: str | None = None, *, weighted: bool = False) -> float:
        """The mean AP, optionally weighted by each relation's number of hidden facts."""
        return mean_ap(self.per_relation, kind, weighted=weighted)

    def summary(self) -> list[str]:
        lines = [
            f"Held-out {name}: MAP {self.map(kind):.3f}, "
            f"weighted MAP {self.map(kind, weighted=True):.3f}"
            for kind, name in ((KB, "KB facts"), (TEXT, "patterns"))
            if (self.per_relation["kind"] == kind).any()
        ]
        if self.ranks:
            lines.append("Filtered " + ", ".join(f"{k} {v:.3f}" for k, v in self.ranks.items()))
        return lines


def mean_ap(
    per_relation: pd.DataFrame, kind: str | None = None, *, weighted: bool = False
) -> float:
    """MAP over the relations of one kind, of `ALL`, or by default of the headline kind."""
    kind = kind or _headline_kind(per_relation)
    rows = per_relation if kind == ALL else per_relation[per_relation["kind"] == kind]
    if rows.empty:
        return float("nan")
    return float(np.average(rows["ap"], weights=rows["true"] if weighted else None))


def _headline_kind(per_relation: pd.DataFrame) -> str:
    return KB if (per_relation["kind"] == KB).any() else TEXT
