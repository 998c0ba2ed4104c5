"""A probability is the chance that a fact is true, given that the KB does not record it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from unischema import Facts, UnischemaError, explain, load_model, predict, save_model, train
from unischema.analysis.predictions import rank
from unischema.facts.synthetic import synthetic_world

FACT = ["subject", "relation", "object"]


@pytest.fixture(scope="module")
def world():
    return synthetic_world(20_000, seed=2)


@pytest.fixture(scope="module")
def trained(world):
    return cache(lambda **options: train(world.facts, **options))


@pytest.mark.parametrize("options", [{}, {"components": "F"}])
@pytest.mark.parametrize("threshold", [0.05, 0.2, 0.5, 0.8])
def test_the_stated_precision_is_the_real_one(world, trained, options, threshold):
    kept = rank(trained(**options), kind="kb", threshold=threshold)
    estimate, real = kept.at_threshold(threshold), world.is_true(kept.to_frame()).mean()
    assert estimate.precision == pytest.approx(real, abs=0.15)
    assert estimate.low < estimate.precision < estimate.high


@pytest.mark.parametrize("completeness", [0.25, 0.9])
def test_completeness_is_estimated_from_the_facts(world, completeness):
    random = np.random.default_rng(0)
    frame = world.facts.to_frame()
    true = pd.concat([frame.query("kind == 'kb'"), world.unobserved])
    pairs = true[["subject", "object"]].drop_duplicates()
    known = true.merge(pairs[random.random(len(pairs)) < completeness])
    model = train(pd.concat([frame.query("kind == 'text'"), known]))
    assert model.calibration.completeness == pytest.approx(completeness, abs=0.07)
    found = predict(model, kind="kb")[:2000]
    assert found["probability"].mean() == pytest.approx(world.is_true(found).mean(), abs=0.15)


def test_completeness_can_be_set_and_changes_no_score_of_the_list(world, trained):
    model = trained(components="F")
    estimated, full = (predict(model, kind="kb", top=50, completeness=c) for c in (None, 0.9999))
    both = estimated.merge(full, on=FACT)
    assert len(both) == len(estimated) and (both["score_x"] == both["score_y"]).all()
    assert full["probability"].mean() < 0.1 < 0.8 < estimated["probability"].mean()
    built_in = predict(train(world.facts, components="F", completeness=0.9999), kind="kb", top=50)
    pd.testing.assert_frame_equal(built_in, full)


def test_a_new_pair_gets_no_discount_for_the_kbs_silence(trained):
    """Its odds are those of a listed pair, divided by 1 - completeness."""
    model = trained()
    best = predict(model, relation="works for").iloc[400]
    text = model.facts.to_frame().merge(best[["subject", "object"]].to_frame().T.astype("str"))
    pasted = text.rename(columns={"relation": "pattern"}).drop(columns="kind")
    new, listed = (
        predict(model, candidates=rows, relation="works for", completeness=0.999)["probability"]
        for rows in (pasted, pasted.drop(columns="pattern"))
    )
    assert listed.item() < 0.1 < 0.5 < new.item()
    why = explain(model, "Ada", "works for", "Acme", patterns=["X works for Y"])
    missing = model.calibration.missing[model.facts.relations.get_loc("works for")]
    assert why.shares["bias"] * model.calibration.slope == pytest.approx(np.log1p(1 / missing))


def test_score_and_probability_give_one_order(trained):
    model = trained()
    pairs = model.facts.pair_names(np.arange(model.facts.n_pairs)).assign(pattern="")
    new = pairs[:300].assign(subject=pairs["subject"] + " Jr", pattern="X works for Y")
    ranking = rank(model, kind="kb", candidates=pd.concat([pairs, new]), top=0)
    assert len(set(ranking.groups)) == 3
    for _, rows in ranking.to_frame().groupby("relation"):
        assert rows["score"].is_monotonic_decreasing and rows["probability"].is_monotonic_decreasing


def test_a_relation_given_by_a_coin_gets_no_probability(world):
    pairs = world.facts.pair_names(np.arange(world.facts.n_pairs)).sample(frac=0.4, random_state=0)
    frame = pd.concat([world.facts.to_frame(), pairs.assign(relation="coin", kind="kb")])
    model = train(frame, components="FPS")
    found = predict(model, kind="kb")
    assert found["probability"].isna().equals(found["relation"] == "coin")
    with pytest.raises(UnischemaError, match=r"'coin'.*chance"):
        predict(model, relation="coin", threshold=0.5)
    alone = train(frame.query("kind == 'text' or relation == 'coin'"), components="FPS")
    assert "no better than chance" in alone.why_uncalibrated


def test_few_kb_facts_give_neither_probabilities_nor_a_headline(small_world):
    frame = small_world.facts.to_frame()
    model = train(pd.concat([frame.query("kind == 'text'"), frame.query("kind == 'kb'")[:40]]))
    assert "probability" not in predict(model) and "too few KB facts" in model.why_uncalibrated
    patterns, kb = model.validation.summary()
    assert "(chance 0.0" in patterns and "too few to measure" in kb


def test_patterns_get_scores_alone(trained):
    found = predict(trained())
    is_kb = found["relation"].isin(trained().facts.relations[trained().facts.is_kb])
    assert found["probability"].notna().equals(is_kb) and is_kb.is_monotonic_decreasing
    assert "probability" not in predict(trained(), kind="text")
    with pytest.warns(UserWarning, match="Patterns get scores"):
        assert predict(trained(), threshold=0.9)["probability"].min() >= 0.9


def test_a_graphs_probabilities_are_about_right(clubs):
    missing = clubs.sample(frac=0.15, random_state=0)
    found = predict(train(Facts.from_frame(clubs.drop(missing.index))), threshold=0.3)
    assert len(found) > 40
    assert found["probability"].mean() == pytest.approx(
        len(found.merge(missing)) / len(found), abs=0.2
    )


def test_a_saved_model_keeps_its_probabilities(trained, tmp_path):
    save_model(trained(), tmp_path / "model")
    assert predict(load_model(tmp_path / "model"), top=5).equals(predict(trained(), top=5))
