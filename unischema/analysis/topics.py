"""The factors of a non-negative model, each read as a topic."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unischema.analysis.catalogue import highest
from unischema.caching import once_per
from unischema.errors import UnischemaError
from unischema.model.model import Model
from unischema.model.registry import component_of


class Topic(NamedTuple):
    share: float
    """Of all facts, those that this topic explains."""
    relations: pd.DataFrame
    """`relation kind weight`: each one's share of the topic."""
    pairs: pd.DataFrame
    """`subject object ... weight`: how many of the pair's facts the topic explains."""


def has_topics(model: Model) -> bool:
    return model.settings.optimizer == "nmf"


@once_per
def topics(model: Model, top: int = 10) -> list[Topic]:
    """The groups of relations that occur with the same pairs.

    Args:
        model: A model trained with the preset `topics`.
        top: How many relations and pairs to list for each topic.

    Returns:
        The topics, largest first. Each has its `share` of the facts, and its `relations` and
        `pairs` as frames.
    """
    if not has_topics(model):
        raise UnischemaError(
            "Only non-negative factors read as topics. Train with the preset 'topics'."
        )
    facts = model.facts
    # Repeats find the same topics in another order, so one fit tells all.
    part: Any = next(part for part in model.parts if "nmf" in component_of(part).optimizers)
    sizes = part.vectors.sum(axis=0, dtype=float)
    found = []
    for factor in highest(sizes, len(sizes)):
        weights, amounts = part.rows[:, factor], part.vectors[:, factor]
        weights = weights / (weights.sum() or 1)
        relations = highest(np.where(weights >= weights.max() / 100, weights, -np.inf), top)
        pairs = highest(np.ascontiguousarray(amounts), top)
        named = {"relation": facts.relations.take(relations), "kind": facts.kinds[relations]}
        found.append(
            Topic(
                float(sizes[factor] / sizes.sum()),
                pd.DataFrame(named).assign(weight=weights[relations]),
                facts.pair_names(pairs).assign(weight=amounts[pairs]),
            )
        )
    return found
