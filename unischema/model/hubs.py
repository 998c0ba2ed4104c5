"""Pairs with thousands of facts, which would make the cost quadratic.

Several components learn each fact of a pair from all its others. They learn from `capped` facts,
and then score with all of them.
"""

import numpy as np

from unischema.facts.table import Facts

MOST_FACTS_PER_PAIR = 200
"""Four times the largest pair of the paper's data. More say nothing new about a pair."""


def capped(facts: Facts) -> Facts:
    """The facts, of which a hub keeps its KB facts first, and then its commonest patterns."""
    counts = np.diff(facts.matrix.indptr)
    if counts.max(initial=0) <= MOST_FACTS_PER_PAIR:
        return facts
    rows, relations = facts.cells
    order = np.lexsort((-prominence(facts)[relations], rows))
    dropped = np.empty(len(facts), bool)
    dropped[order] = np.arange(len(facts)) - facts.matrix.indptr[rows] >= MOST_FACTS_PER_PAIR
    return facts.without(dropped)


def prominence(facts: Facts) -> np.ndarray:
    """Higher for KB relations than for any pattern, and then for the better supported."""
    return facts.support + len(facts) * facts.is_kb
