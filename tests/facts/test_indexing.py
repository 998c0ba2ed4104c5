from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from unischema.facts import indexing

NAMES = st.sampled_from(["", "a", "b", "ab", "é", "Oslo", "a" * 255, "a" * 256, "b" * 512])


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1), st.sampled_from([1, 5, 1000]))
def test_names_are_numbered_in_order_however_they_are_partitioned(rows, size):
    columns = [pd.Series(["cut off", *cells], dtype="str")[1:] for cells in zip(*rows, strict=True)]
    with patch.object(indexing, "_CELLS_PER_PARTITION", size):
        ids, names = indexing.encode(columns)
    assert names.tolist() == sorted({name for row in rows for name in row} - {""})
    assert [tuple(row) for row in np.array([*names, ""], object)[ids.T]] == rows


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(-1, 3), st.sampled_from([0, 2**31 - 1])),
        min_size=1,
    )
)
def test_distinct_rows_match_numpy(rows):
    ids, distinct = indexing.distinct_rows(np.array(rows, np.int32).T)
    expected, inverse = np.unique(rows, axis=0, return_inverse=True)
    np.testing.assert_array_equal(distinct, expected)
    np.testing.assert_array_equal(ids, inverse)
