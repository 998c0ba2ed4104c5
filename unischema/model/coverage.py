"""How much it counts against a fact that the KB lacks it, given what the KB has of the pair.

Each pair falls in one group, and each relation has a bias for each group. The bias is a term of
the score, so that score and probability put a relation's predictions in one order.
"""

import numpy as np

from unischema.model.pairs import Pairs

USUAL, COVERED, NEW, TEXTLESS, TEXTLESS_COVERED = GROUPS = range(5)
"""A pair is covered if the KB has a fact about it.

The last two are predicted from the graph, where a fact about the reversed pair covers it too.
"""
BIAS = "bias"
"""Stands for the component in the terms of an explanation."""
REASONS = {
    COVERED: "the KB has other facts about this pair, and is silent on this one",
    TEXTLESS: "no text mentions this pair",
    TEXTLESS_COVERED: "the KB has other facts about these two, and no text mentions them",
    NEW: "the KB was never asked about this pair, so its silence does not count",
}


def groups_of(pairs: Pairs, relations: np.ndarray | None = None, *, graph: bool) -> np.ndarray:
    """(pairs,) each one's group, when it is scored for `relations[i]` or for unobserved facts.

    Only a model that predicts from the `graph` sets pairs without text apart.
    """
    counts = np.diff(pairs.observed.indptr)
    if relations is not None:
        pairs = pairs.hiding(relations)
    others, patterns = np.diff(pairs.observed.indptr), np.diff(pairs.patterns.indptr)
    is_textless, is_covered = graph & (patterns == 0), others > patterns
    is_linked = is_textless & (is_covered | (pairs.reverse_rows >= 0)) if graph else is_textless
    conditions = {
        TEXTLESS_COVERED: is_linked,
        TEXTLESS: is_textless,
        COVERED: is_covered & (others == counts),  # of an observed fact, the KB is not silent
        NEW: pairs.is_new,
    }
    return np.select(list(conditions.values()), list(conditions), USUAL).astype(np.int8)
