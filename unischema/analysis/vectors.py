"""A model's vectors as frames, for other tools."""

import numpy as np
import pandas as pd

from unischema.analysis.spaces import What, space_of
from unischema.errors import UnischemaError
from unischema.model.model import Model
from unischema.model.part import blocks

_ROWS_AT_ONCE = 8_192


def vectors(model: Model, of: What = "relation") -> pd.DataFrame:
    """The unit vectors by which `neighbors` compares things. A dot product is a similarity.

    Args:
        model: A trained model.
        of: `"relation"`, `"pair"` or `"entity"`.

    Returns:
        A row for each, indexed by its name, or by a pair's names. The components' dimensions stand
        side by side. A row is zero where the model knows nothing.
    """
    if of not in ("relation", "pair", "entity"):
        raise UnischemaError(f"There are no vectors of {of!r}. Choose relation, pair or entity.")
    space = space_of(model, of)
    ids = np.arange(len(space))
    values = np.vstack([space.vectors(ids[block]) for block in blocks(len(ids), _ROWS_AT_ONCE)])
    names = space.names(ids)
    return pd.DataFrame(values, names.set_index(list(names.columns)).index, copy=False)
