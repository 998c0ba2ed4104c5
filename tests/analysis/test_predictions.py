import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unischema
from unischema import UnischemaError, predict
from unischema.analysis import blockwise
from unischema.analysis.predictions import rank
from unischema.analysis.selection import best_columns, best_first, by_falling_score
from unischema.facts.samples import load_sample

FACT = ["subject", "relation", "object"]


@given(st.integers(1, 3000), st.integers(1, 12), st.integers(0, 99))
def test_best_columns_agrees_with_sorting(columns, k, seed):
    scores = np.random.default_rng(seed).normal(size=(3, columns)).round(2).astype(np.float32)
    best = best_columns(scores, k)
    assert all(len(set(row)) == min(k, columns) for row in best)
    assert (np.sort(np.take_along_axis(scores, best, 1)) == np.sort(scores)[:, -k:]).all()


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(width=32, allow_nan=False)), min_size=1))
def test_by_falling_score_agrees_with_sorting(rows):
    groups, scores = (np.array(column) for column in zip(*rows, strict=True))
    order = by_falling_score(groups, scores.astype(np.float32))
    assert [rows[i] for i in order] == sorted(rows, key=lambda row: (row[0], -row[1]))
    assert best_first(scores).tolist() == np.argsort(-scores, kind="stable").tolist()


@pytest.fixture(scope="module")
def every_cell(model_of):
    """Each unobserved KB fact, scored one by one."""
    facts = model_of().facts
    relations = pd.DataFrame({"relation": facts.relations[facts.is_kb]})
    cells = facts.pair_names(np.arange(facts.n_pairs)).merge(relations, how="cross")
    unobserved = cells.merge(facts.to_frame(), how="left").query("kind.isna()")
    return predict(model_of(), candidates=unobserved[FACT])


@pytest.mark.parametrize("cells_at_once", [4_000, 4_000_000])
def test_top_and_threshold_agree_with_scoring_every_cell(
    model_of, every_cell, monkeypatch, cells_at_once
):
    monkeypatch.setattr(blockwise, "_CELLS_AT_ONCE", cells_at_once)
    for options, expected in (
        ({"top": 7}, every_cell.groupby("relation").head(7)),
        ({"threshold": 0.4}, every_cell.query("probability >= 0.4")),
        (
            {"top": 0, "entity": (e := every_cell["object"][0])},
            every_cell.query("subject == @e or object == @e"),
        ),
    ):
        found = predict(model_of(), kind="kb", **options)
        assert found["probability"].is_monotonic_decreasing
        assert len(found) == len(expected) > 0
        both = found.merge(expected, on=FACT)
        assert len(both) == len(found), e
        np.testing.assert_allclose(both["probability_x"], both["probability_y"], atol=1e-4)


def test_the_estimates_at_a_threshold_follow_the_probabilities(model_of, every_cell):
    kept = every_cell.query("probability >= 0.5")["probability"]
    assert rank(model_of(), kind="kb", top=0).at_threshold(0.5)[:3] == pytest.approx(
        (len(kept), kept.mean(), kept.sum() / every_cell["probability"].sum()), rel=1e-3
    )


def test_new_names_with_a_known_or_a_new_pattern_get_its_relation():
    model = unischema.train(load_sample("classroom"))
    for pattern in ("X was born in Y", "X, born and raised in Y"):
        new = pd.DataFrame(
            {"subject": ["Ada Lovelace"], "object": "Marylebone", "pattern": pattern}
        )
        best = predict(model, candidates=new, kind="kb").iloc[0]
        assert best[FACT].tolist() == ["Ada Lovelace", "place of birth", "Marylebone"]


def test_candidates_of_an_unknown_relation_are_reported(model_of, every_cell):
    asked = every_cell[FACT][:2].assign(relation=[every_cell["relation"][0], "orbits"])
    with pytest.warns(UserWarning, match="Left out 1 candidate:.*orbits"):
        assert len(predict(model_of(), candidates=asked)) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"relation": "Founder Of"}, "Did you mean 'founder of'"),
        ({"subject": "nobody at all"}, "no entity"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"top": -1}, "0 for all"),
    ],
)
def test_a_mistake_names_its_cause(model_of, options, cause):
    with pytest.raises(UnischemaError, match=cause):
        predict(model_of(), **options)


def test_a_graph_predicts_pairs_that_it_never_mentions(clubs):
    missing = clubs.query("subject == 'p5' and relation == 'lives in'")
    model = unischema.train(clubs.drop(missing.index), epochs=30, holdout=0)
    for options in ({}, {"subject": "p5"}, {"object": "town2"}, {"entity": "p5"}):
        found = predict(model, relation="lives in", top=0, **options)
        assert found[FACT].iloc[0].tolist() == ["p5", "lives in", "town2"]
        assert found.merge(clubs).shape[0] == 1
