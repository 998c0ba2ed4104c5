from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unischema.metrics import (
    average_precision,
    chance_precision,
    chance_summary,
    filtered_ranks,
    rank_summary,
)

few_scores = st.lists(st.integers(0, 2), max_size=3)


@given(true=few_scores.filter(len), false=few_scores)
def test_average_precision_is_the_mean_over_every_order_of_the_ties(true, false):
    answers = [(score, True) for score in true] + [(score, False) for score in false]
    values = []
    for order in permutations(answers):
        ranks = [i for i, (_, hit) in enumerate(sorted(order, key=lambda a: -a[0]), 1) if hit]
        values.append(np.mean([hits / rank for hits, rank in enumerate(ranks, 1)]))
    found = average_precision(np.array(true, float), np.array(false, float))
    assert found == pytest.approx(np.mean(values))


def test_a_rank_ignores_other_true_answers_and_sits_in_the_middle_of_its_tie():
    ranks = filtered_ranks(np.array([9.0, 5.0]), np.array([7.0, 5.0, 5.0, 1.0]))
    assert ranks.tolist() == [1, 3]
    assert rank_summary(ranks) == pytest.approx(
        {"MRR": 2 / 3, "Hits@1": 0.5, "Hits@3": 1, "Hits@10": 1}
    )


@pytest.mark.parametrize(("true", "false"), [(1, 0), (1, 7), (5, 20)])
def test_chance_is_what_tied_scores_get(true, false):
    tied = average_precision(np.zeros(true), np.zeros(false))
    assert chance_precision(true, false) == pytest.approx(tied)
    every_rank = np.arange(1, false + 2)
    assert chance_summary(np.array([false + 1])) == pytest.approx(rank_summary(every_rank))
