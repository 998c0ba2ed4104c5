import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unischema import Facts, UnischemaError

name = st.sampled_from(["a", "b", "nan", "007", "É"])
rows = st.lists(st.tuples(name, name, name | st.just(""), name | st.just("")), min_size=1)
COLUMNS = ["subject", "relation", "object", "arg3"]


@given(rows)
def test_the_table_holds_each_distinct_row_once_in_any_order(rows):
    facts = Facts.from_frame(pd.DataFrame(rows, columns=COLUMNS))
    back = facts.to_frame().reindex(columns=COLUMNS, fill_value="")
    assert sorted(map(tuple, back.to_numpy())) == sorted(set(rows))
    again = Facts.from_frame(pd.DataFrame(rows[::-1] + rows, columns=COLUMNS))
    assert again.fingerprint == facts.fingerprint


@given(rows, st.lists(st.lists(st.integers(-2, 6), min_size=3, max_size=3), min_size=1))
def test_find_pairs_agrees_with_a_dictionary(rows, wanted):
    facts = Facts.from_frame(pd.DataFrame(rows, columns=COLUMNS))
    known = {tuple(pair): row for row, pair in enumerate(facts.pairs)}
    asked = np.vstack([np.array(wanted)[:, : facts.arity], facts.pairs])
    assert facts.find_pairs(asked).tolist() == [known.get(tuple(pair), -1) for pair in asked]


def test_no_facts_is_a_clear_error():
    with pytest.raises(UnischemaError, match="no facts"):
        Facts.from_frame(pd.DataFrame(columns=COLUMNS))


def test_each_sentence_gets_a_row_and_a_fact_without_one_keeps_its_own():
    frame = pd.DataFrame(
        {"subject": "a", "relation": ["p", "p", "r"], "object": "b", "sentence": ["s1", "s2", ""]}
    )
    found = Facts.from_frame(frame).to_frame_with_sentences()
    assert found[frame.columns].equals(frame)


def test_facts_print_briefly_and_show_names_as_text(facts_of):
    facts = facts_of(*[(f"<b>{n}", "r", "z") for n in range(100)], ("a", "X of Y", "z"))
    sizes = "101 facts of 101 pairs, 102 entities, 1 KB relation and 1 text pattern"
    assert repr(facts) == f"<Facts: {sizes}>"
    html = facts._repr_html_()
    assert sizes in html and "&lt;b&gt;0" in html and "<b>" not in html
    assert html.count("<tr") == 9
