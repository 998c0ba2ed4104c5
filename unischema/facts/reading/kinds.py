"""Which relations are KB relations, and which are patterns."""

import numpy as np
import pandas as pd

from unischema.facts.reading.vocabulary import (
    KB_PREFIX,
    PATH_PREFIX,
    PLACEHOLDERS,
    Mark,
)


def are_kb(relations: pd.Index, ids: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """The kind of each relation, from the first of these signs that it has. `ids` are the rows'."""
    stated = np.zeros((len(Mark), len(relations)), bool)
    stated[rows["kind"].to_numpy(), ids] = True
    in_pattern_column = np.zeros(len(relations), bool)
    in_pattern_column[ids[rows["is_pattern"].to_numpy()]] = True
    prefixed = np.asarray(relations.str.startswith(KB_PREFIX))
    signs = [
        (stated[Mark.YES], True),
        (stated[Mark.NO], False),
        (prefixed, True),
        (np.asarray(relations.str.startswith(PATH_PREFIX)), False),
        (in_pattern_column, False),
        (np.array([bool(PLACEHOLDERS.search(name)) for name in relations.tolist()]), False),
    ]
    by_prefix = (prefixed & ~stated[Mark.YES] & ~stated[Mark.NO]).any()
    return np.select([sign for sign, _ in signs], [is_kb for _, is_kb in signs], not by_prefix)
