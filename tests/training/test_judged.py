"""Judgments correct the estimate and the list, at once or by retraining."""

import numpy as np
import pandas as pd
import pytest

from unischema import explain, load_model, predict, save_model, train
from unischema.analysis.predictions import rank
from unischema.analysis.review.judging_pool import for_learning
from unischema.metrics import average_precision
from unischema.training.feedback.adaptation import adapt, with_completeness

FACT = ["subject", "relation", "object"]


@pytest.fixture(scope="module")
def drugs(facts_of):
    """The KB has some pairs of two patterns. The rest are true for one, and false for the other."""
    random, rows, true = np.random.default_rng(0), [], []
    for drug in range(240):
        for illness in random.choice(60, 8, replace=False):
            verb = random.choice(["causes", "is linked to", "treats", "and"])
            rows += [(f"d{drug}", f"X {words} Y", f"i{illness}") for words in (verb, f"{verb} ,")]
            fact = f"d{drug}", "induces", f"i{illness}"
            if verb in ("causes", "is linked to") and random.random() < 0.4:
                rows.append(fact)
            elif verb == "causes":
                true.append(fact)
    return facts_of(*rows), pd.DataFrame(true, columns=FACT)


@pytest.fixture(scope="module")
def model(drugs):
    return train(drugs[0])


def is_in(frame, others):
    return pd.MultiIndex.from_frame(frame[FACT]).isin(pd.MultiIndex.from_frame(others[FACT]))


def ap_of_unjudged(found, judged, true):
    found = found[~is_in(found, judged)]
    hits = is_in(found, true)
    return average_precision(found["score"][hits].to_numpy(), found["score"][~hits].to_numpy())


@pytest.mark.parametrize("choose", [slice(50), slice(0, 500, 10)], ids=["top", "spread"])
def test_judging_improves_the_rest_at_once_and_by_retraining(model, drugs, choose):
    true = drugs[1]
    first = predict(model, kind="kb", top=0)
    judged = first[choose][FACT].assign(label=lambda rows: is_in(rows, true))
    retrained = train(model.facts, judgments=judged)
    before, at_once, again = (
        ap_of_unjudged(found, judged, true)
        for found in (
            first,
            predict(model, kind="kb", top=0, judgments=judged),
            predict(retrained, kind="kb", top=0),
        )
    )
    assert min(at_once, again) > before + 0.1
    assert len(retrained.facts) == len(model.facts) + judged["label"].sum()
    assert retrained.validation.split == model.validation.split
    assert not is_in(predict(retrained, kind="kb", top=0), judged).any()


def test_a_few_confident_errors_do_not_empty_a_relation(model_of):
    first = predict(model_of(), relation="works for", threshold=0.5)
    judged = first[:20][FACT].assign(label=[0, 0] + [1] * 18)
    for found in (
        predict(model_of(), relation="works for", threshold=0.5, judgments=judged),
        predict(train(model_of().facts, judgments=judged), relation="works for", threshold=0.5),
    ):
        assert len(found) > 0.85 * (len(first) - 20)


@pytest.mark.parametrize("drawn", ["", "best first"])
def test_errors_at_the_very_top_spare_the_other_relations(model_of, drawn):
    model = with_completeness(model_of(), 0.1)
    first = predict(model, kind="kb", threshold=0.5)
    assert first["probability"][2] > 0.95
    judged = first[:3][FACT].assign(label=0, drawn=drawn)
    assert len(predict(model, kind="kb", threshold=0.5, judgments=judged)) > 0.85 * len(first)


def test_retraining_rates_the_verdicts_by_the_scores_that_they_were_drawn_with(model):
    listed = predict(model, kind="kb")[:200:5]
    retrained = train(model.facts, judgments=listed[FACT].assign(label=np.arange(40) % 3 > 0))
    at_once = adapt(model, retrained.judged)
    assert retrained.calibration.completeness == pytest.approx(
        at_once.calibration.completeness, abs=0.01
    )


def test_a_verdict_can_be_taken_back_from_a_model_that_learnt_it(model):
    judged = predict(model, kind="kb")[:2][FACT].assign(label=0)
    retrained = train(model.facts, judgments=judged, epochs=2)
    found = predict(retrained, kind="kb", top=0, judgments=judged.assign(label=["unsure", 0]))
    assert is_in(judged, found).tolist() == [True, False]


def test_a_judgment_with_too_many_names_is_passed_over(model):
    judged = predict(model, kind="kb")[:2][FACT].assign(arg3=["", "more"], label=0)
    assert is_in(judged, predict(model, kind="kb", judgments=judged)).tolist() == [False, True]
    assert len(train(model.facts, judgments=judged, epochs=1).judged) == 1


def test_two_verdicts_send_nothing_wild_to_the_top(model_of, small_world):
    first = predict(model_of(), kind="kb", top=0)
    judged = first.groupby("relation").nth([30, 31])[FACT]
    found = predict(
        model_of(), kind="kb", judgments=judged.assign(label=np.arange(len(judged)) % 2)
    )
    assert small_world.is_true(found[:300]).mean() > 0.9


def test_only_a_random_sample_narrows_the_range(model_of):
    sample = predict(model_of(), kind="kb", threshold=0.3).sample(40, random_state=0)[FACT]
    sample["label"] = np.arange(40) % 2 == 0
    ranges = {}
    for drawn in ("random", "best first", ""):
        kept = rank(adapt(model_of(), sample.assign(drawn=drawn)), kind="kb").at_threshold(0.3)
        assert kept.sampled == 40 * (drawn == "random")
        assert kept.precision == pytest.approx(0.5, abs=0.1 if drawn != "best first" else 0.15)
        ranges[drawn] = kept.high - kept.low
    assert ranges["random"] < 0.32 < 0.4 < min(ranges["best first"], ranges[""])


def test_a_file_of_known_facts_is_not_taken_for_a_sample(model_of):
    model = model_of()
    unlikely = predict(model, kind="kb", top=0).query("0.01 < probability < 0.4")[FACT]
    known = unlikely[:60].assign(label=1)
    as_list, as_sample = (adapt(model, rows) for rows in (known, known.assign(drawn="random")))
    before = model.calibration.completeness
    assert as_list.calibration.completeness > 0.65 * before > as_sample.calibration.completeness


@pytest.mark.parametrize("options", [{}, {"components": "N"}, {"components": "Q"}, {"holdout": 0}])
def test_explanations_and_files_follow_the_verdicts(model_of, options, tmp_path):
    model = model_of(**options)
    first = predict(model, relation="works for")
    adapted = adapt(model, first[:200:10][FACT].assign(label=np.arange(20) % 2))
    found = predict(adapted, relation="works for")
    assert found[FACT].merge(first[FACT].reset_index())["index"].is_monotonic_increasing is False
    assert explain(adapted, *found.iloc[3, :3]).score == pytest.approx(found["score"][3], abs=1e-3)
    assert predict(model, relation="works for").equals(first)
    save_model(adapted, tmp_path / "model")
    assert predict(load_model(tmp_path / "model"), relation="works for").equals(found)


def test_what_a_model_has_learnt_does_not_count_twice(model):
    judged = predict(model, kind="kb")[:30][FACT].assign(label=np.arange(30) % 2)
    retrained = train(model.facts, judgments=judged)
    assert adapt(retrained, judged) is retrained
    changed = adapt(retrained, judged.assign(label=[1, *judged["label"][1:]]))
    assert (len(changed.judged), changed.judged["label"].sum()) == (30, 16)


def test_an_observed_fact_judged_false_leaves_even_if_a_third_is_kept_back(model):
    wrong = model.facts.to_frame().query("kind == 'kb'")[:30][FACT].assign(label=False)
    retrained = train(model.facts, judgments=for_learning(wrong, model.facts), epochs=2)
    assert not is_in(wrong, retrained.facts.to_frame()).any()
    assert not is_in(wrong, predict(retrained, kind="kb", top=0)).any()
    assert predict(model, judgments=wrong).equals(predict(model))
