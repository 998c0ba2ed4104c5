import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from unischema.analysis.evaluation import at_thresholds, details, evaluate, link_prediction
from unischema.analysis.predictions import rank
from unischema.analysis.review import comparison
from unischema.analysis.review.grading import grade, grade_held_out
from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.model.settings import Settings, settings_for
from unischema.training.train import train

FACT = ["subject", "relation", "object"]


def slow_ap(ranking, judgments, relation):
    true = {tuple(f) for *f, label in judgments[[*FACT, "label"]].to_numpy() if label}
    true = {fact for fact in true if fact[1] == relation}
    best = {}
    for *fact, score in ranking.loc[ranking["relation"] == relation, [*FACT, "score"]].to_numpy():
        best[tuple(fact)] = max(score, best.get(tuple(fact), -np.inf))
    order = sorted(best, key=lambda fact: (-best[fact], zlib.crc32("\t".join(fact).encode())))
    found = np.array([fact in true for fact in order[:1000]], bool)
    return (found.cumsum() / np.arange(1, len(found) + 1))[found].sum() / len(true)


def test_a_worked_example(table):
    judged = table("label", "a r b 1", "c r d 1", "e r f 0", "g r h ?", "a s b 1", "a t b 0")
    run = table("score", "g r h 4", "a r b 3", "x r y 2", "a s b 1")
    result = evaluate({"run": run}, judged)
    assert result["relation"].tolist() == ["r", "s", "MAP", "weighted MAP"]
    assert result["true"].tolist() == [2, 1, 3, 3]
    assert result["run"].tolist() == pytest.approx([0.25, 1, 0.625, 0.5])
    answers = grade({"run": run}, judged)["run"].answers
    assert answers["verdict"].tolist() == ["unsure", "true", "unjudged", "true", "true"]
    assert answers["rank"].tolist() == [1, 2, 3, 1, np.inf]


def test_ties_duplicates_and_depth_agree_with_a_slow_reference():
    random = np.random.default_rng(0)

    def facts(n):
        names = [random.integers(size, size=n).astype(str) for size in (50, 2, 50)]
        return pd.DataFrame(dict(zip(FACT, names, strict=True)))

    run = facts(4000).assign(score=random.integers(8, size=4000))
    judged = facts(500).drop_duplicates()
    judged["label"] = random.random(len(judged)) < 0.5
    for relation, _, ap in evaluate({"run": run}, judged)[:-2].to_numpy():
        assert ap == pytest.approx(slow_ap(run, judged, relation))


def test_a_model_scores_as_its_ranking_does(model, judgments):
    candidates = judgments[["subject", "object"]].drop_duplicates()
    ranking = rank(model, candidates=candidates, kind="kb", top=0).to_frame()
    result = evaluate({"model": model, "file": ranking}, judgments, candidates)
    assert result["model"].tolist() == result["file"].tolist()
    assert result["model"].tolist() == evaluate({"model": model}, judgments)["model"].tolist()
    assert result["model"][0] == pytest.approx(slow_ap(ranking, judgments, result["relation"][0]))
    kept = ranking[ranking["probability"] >= 0.3].merge(judgments)
    row = at_thresholds(grade({"model": model}, judgments)["model"]).iloc[0]
    assert row["precision"] == pytest.approx(kept["label"].mean())
    assert row["recall"] == pytest.approx(kept["label"].sum() / judgments["label"].sum())


def test_what_one_run_learnt_tests_no_run(small_world, model, judgments):
    learnt, rest = judgments[::2], judgments[1::2]
    taught = train(small_world.facts, settings_for("fast", dim=16, holdout=0), judgments=learnt)
    runs = {"plain": model, "taught": taught, "file": judgments.assign(score=1.0)}
    for graded in grade(runs, judgments).values():
        assert len(graded.hits) == rest["label"].sum()
        assert graded.answers.merge(learnt[FACT]).empty
    assert f"Left out {len(learnt):,} judgments" in details(runs, judgments)[0]
    with pytest.raises(UnischemaError, match="have not learnt from"):
        evaluate(runs, learnt)


def test_an_observed_fact_is_not_a_miss(small_world, model, judgments):
    observed = small_world.facts.to_frame()[:50].assign(label=True)
    more = pd.concat([judgments, observed[judgments.columns]])
    assert evaluate({"m": model}, more).equals(evaluate({"m": model}, judgments))


def test_sign_test_and_intervals(table):
    judged = table("label", *(f"a r{i} b 1" for i in range(9)))
    good = table("score", *(f"a r{i} b 1" for i in range(8)))
    poor = table("score", "a r0 b 1", "a r8 b 1")
    graded = grade({"poor": poor, "good": good, "same": good}, judged)
    same, gap, _ = comparison.differences(graded).to_dict("records")
    assert (same["p"], same["low"], same["high"], same["ties"]) == (1, 0, 0, 9)
    assert (gap["better"], gap["wins"], gap["losses"]) == ("good", 7, 1)
    assert gap["p"] == pytest.approx(binomtest(7, 8).pvalue)
    assert 0 < gap["low"] < gap["difference"] < gap["high"]
    assert comparison.intervals(grade({"one": good}, judged[:1]))["low"].isna().all()


def test_what_moved(table):
    judged = table("label", "a r b 1", "c r d 0", "e r f 1", "g r h 1")
    runs = {
        "before": table("score", "c r d 4", "g r h 3", "a r b 2", "e r f 1"),
        "after": table("score", "a r b 4", "g r h 3", "x r y 2", "c r d 1"),
    }
    moved = comparison.moved(*grade(runs, judged).values())
    assert moved["subject"].tolist() == ["c", "a", "e"]
    assert (moved["gain"] > 0).tolist() == [True, True, False]


def test_runs_with_other_held_out_facts_do_not_compare(small_world, model):
    alike, other = (
        train(small_world.facts, settings_for("fast", dim=4, holdout=h)) for h in (0.2, 0.3)
    )
    result = comparison.table({"a": grade_held_out(model), "b": grade_held_out(alike)})
    assert result["a"].iloc[-1] == pytest.approx(model.validation.map(weighted=True))
    with pytest.raises(UnischemaError, match="different facts"):
        comparison.table({"a": grade_held_out(model), "b": grade_held_out(other)})
    with pytest.raises(UnischemaError, match="different facts"):
        comparison.moved(grade_held_out(model), grade_held_out(other))


def test_link_prediction_agrees_with_a_slow_reference():
    random = np.random.default_rng(1)
    names = [random.integers(size, size=150).astype(str) for size in (12, 3, 12)]
    everything = pd.DataFrame(dict(zip(FACT, names, strict=True))).drop_duplicates()
    facts, tested = Facts.from_frame(everything[20:]), everything[:20].assign(label=True)
    graph = train(facts, Settings(components="C", dim=4, epochs=3, holdout=0))
    true, reciprocals = set(map(tuple, everything.to_numpy())), []
    for *fact, _ in tested.to_numpy():
        for slot in (0, 2):
            negatives = [(*fact[:slot], name, *fact[slot + 1 :]) for name in facts.entities]
            frame = pd.DataFrame([fact, *(f for f in negatives if f not in true)], columns=FACT)
            ids = facts.relations.get_indexer(frame["relation"])
            scores = scoring.cells(graph, Pairs.of_names(facts, frame), ids)
            reciprocals.append(1 / (scores >= scores[0]).sum())
    assert link_prediction(graph, tested)["MRR"] == pytest.approx(np.mean(reciprocals))
    with_stranger = pd.concat([tested, tested[:1].assign(subject="stranger")])
    assert link_prediction(graph, with_stranger)["MRR"] == pytest.approx(sum(reciprocals) / 42)
    assert "filtered MRR" in details({"graph": graph}, tested)[-1]
