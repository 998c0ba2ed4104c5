"""What a fact table keeps beside its matrix: evidence, context, attributes and aliases."""

import numpy as np
import pandas as pd

ANY_RELATION = -1
"""In `context`: the row may have come with any fact of its pair."""

EVIDENCE_COLUMNS = {
    "sentence": "str",
    "document": "str",
    "subject_start": "int32",
    "subject_end": "int32",
    "object_start": "int32",
    "object_end": "int32",
}
"""Where a fact was read. The numbers are character offsets in the sentence, or -1."""


def empty_table(**columns: str) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in columns.items()})


def evidence_of(frame: pd.DataFrame) -> pd.DataFrame:
    """The `EVIDENCE_COLUMNS` of `frame`, with "" or -1 for what it lacks."""
    absent = {name: "" if dtype == "str" else -1 for name, dtype in EVIDENCE_COLUMNS.items()}
    given = {name: frame[name].fillna(absent[name]) for name in absent if name in frame}
    return pd.DataFrame(absent | given, index=frame.index).astype(EVIDENCE_COLUMNS)


def evidence_table(frame: pd.DataFrame, pairs: np.ndarray, relations: np.ndarray) -> pd.DataFrame:
    """The distinct sentences of the rows of `frame`, whose facts have these ids, by pair."""
    ids = pd.DataFrame({"pair": pairs, "relation": relations})
    table = ids.join(evidence_of(frame.reset_index(drop=True)))
    table = table[table["sentence"] != ""].drop_duplicates()
    return table.sort_values(["pair", "relation"], kind="stable", ignore_index=True)


def feature_table(table: pd.DataFrame, **owners: np.ndarray) -> pd.DataFrame:
    """The filled cells of `table` as distinct rows of their owners' ids and `column=value`."""
    long = table.astype("str").reset_index(drop=True).melt(ignore_index=False).dropna()
    long = long[long["value"] != ""]
    features = (long["variable"].astype("str") + "=" + long["value"].astype("str")).array
    ids = {name: np.asarray(some, np.int32)[long.index] for name, some in owners.items()}
    found = pd.DataFrame(ids | {"feature": features})
    return found.drop_duplicates().sort_values([*owners, "feature"], ignore_index=True)
