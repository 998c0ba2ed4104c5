import re

import pandas as pd
import pytest

from unischema.analysis.predictions import rank
from unischema.analysis.review import curves, mistakes
from unischema.analysis.review.grading import grade, grade_held_out
from unischema.analysis.review.judging_pool import for_learning, pooled
from unischema.analysis.review.report import report
from unischema.analysis.review.slices import SLICINGS, slice_of, slices
from unischema.analysis.review.verdicts import is_observed, keys_of
from unischema.facts.table import Facts


@pytest.fixture
def facts(table):
    rows = table(
        "kind", "a p b 0", "a q b 0", "c p d 0", "c s d 1", "f r e 1", "f p e 0", "a r z 1"
    )
    return Facts.from_frame(rows.assign(kind=rows["kind"].map({0: "text", 1: "kb"})))


@pytest.fixture
def graded(table):
    judged = table("label", "a r b 1", "g r e 1", "x r y 1", "c r d 0")
    run = table("score", "c r d 0.95", "a r b 0.92", "e r f 0.91", "g r e 0.15", "i r j 0.1")
    return grade({"run": run.assign(probability=run["score"])}, judged)["run"]


def test_lists_keep_unjudged_apart_from_false(graded):
    wrong = mistakes.wrong(graded.answers)
    assert wrong["verdict"].tolist() == ["false", "unjudged", "unjudged"]
    assert mistakes.missed(graded.answers)["subject"].tolist() == ["x", "g", "a"]
    top = curves.reliability(graded).iloc[-1]
    assert top[["bin", "true", "false", "unjudged"]].tolist() == [9, 1, 1, 1]
    assert (top["at_least"], top["at_most"]) == pytest.approx((1 / 3, 2 / 3))


def test_the_eleven_point_curve(graded):
    assert curves.precision_recall(graded)["precision"].tolist() == [0.5] * 7 + [0.0] * 4
    assert curves.recall_bins(graded).tolist() == [4, 4, 7, 7, 10, 10]


def test_confusions_swaps_and_patterns(graded, facts):
    confused = mistakes.confusions(graded, facts)
    assert confused[["subject", "instead"]].to_numpy().tolist() == [["c", "s"]]
    assert mistakes.swapped(graded, facts)["subject"].tolist() == ["e"]
    pattern = mistakes.shared_relations(mistakes.leading(graded), facts).iloc[0]
    assert pattern.tolist() == ["p", 1, 1, 2, 3, 1]
    assert mistakes.having(graded.answers, facts, "p")["subject"].tolist() == ["c", "a"]


def test_a_fact_of_one_entity_cannot_be_swapped(table):
    run, judged = table("score", "a r _ 2", "b r _ 1"), table("label", "b r _ 1")
    graded = grade({"run": run.assign(object="")}, judged.assign(object=""))["run"]
    facts = Facts.from_frame(pd.DataFrame({"subject": ["c"], "relation": ["r"]}))
    assert mistakes.swapped(graded, facts).empty


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("Facts per pair", ["2", "0", "0"]),
        ("Entities seen elsewhere", ["Some seen", "Some seen", "None seen"]),
        ("Subject seen with the relation", ["Seen with it", *["New to the relation"] * 2]),
        (
            "Object seen with the relation",
            ["New to the relation", "Seen with it", "New to the relation"],
        ),
    ],
)
def test_slices_of_known_facts(graded, facts, by, expected):
    assert list(slice_of(graded.hits, facts, by)) == expected


@pytest.mark.parametrize("by", SLICINGS)
def test_slices_average_to_weighted_map(model, judgments, by):
    graded = grade({"run": model}, judgments)["run"]
    parts = slices(mistakes.leading(graded), model.facts, by)
    mean = (parts["ap"] * parts["true"]).sum() / parts["true"].sum()
    assert mean == pytest.approx(graded.map(weighted=True))


def test_held_out_answers_are_unjudged_and_their_facts_unseen(model):
    graded = grade_held_out(model, "all")
    assert set(graded.answers["verdict"]) == {"true", "unjudged"}
    seen = mistakes.facts_seen(model, graded)
    assert not is_observed(seen, graded.hits).any()
    assert len(seen) == len(model.facts) - len(graded.hits)
    first = mistakes.wrong(graded.answers)[:1]
    judged = graded.judged(first.assign(label=False))
    assert judged.answers["verdict"][first.index[0]] == "false"


def test_the_pool_hides_its_runs(model, table):
    relation = model.facts.relations[model.facts.is_kb][0]
    other = table("score", *(f"a{i} r b {i}" for i in range(9))).assign(relation=relation)
    pool = pooled([model, other], [relation], 5)
    best = rank(model, relations=[relation], top=5).to_frame()
    assert list(pool.columns) == ["subject", "relation", "object"]
    assert sorted(keys_of(pool)) == sorted([*keys_of(best), *keys_of(other[4:])])
    assert pool.equals(pooled([other, model, model], [relation], 5))


def test_a_pair_is_learnt_from_or_kept_back_whole(judgments, model):
    learnt = for_learning(judgments, model.facts)
    kept_back = judgments.drop(learnt.index)
    assert 0.55 < len(learnt) / len(judgments) < 0.8
    assert learnt.merge(kept_back, on=["subject", "object"]).empty


def test_the_report_stands_alone_and_keeps_text_as_text(model, judgments):
    markup = "<img src=x> {{ 7 * 7 }}"
    tagged = pd.concat([judgments, judgments[:1].assign(tag="typo", note=markup)])
    graded = grade({markup: model, "file": judgments.assign(score=1.0)}, tagged)
    page = report(markup, model, graded, tagged, data=markup)
    assert f"{graded[markup].map(weighted=True):.3f}" in page
    assert "<td>typo<td>&lt;img src=x&gt; {{ 7 * 7 }}" in page
    assert page.count("<svg") == 2 and "sign test" in page and "Dimensions: 16" in page
    assert not re.search(r"<img|<script|<link|https?:|\bnan\b", page)
    assert "held-out facts" in report("run", model, {"run": grade_held_out(model)})
