import pandas as pd
import pytest

from unischema.analysis.evidence import MOST_OBSERVED, with_evidence
from unischema.analysis.explanation import explain
from unischema.analysis.predictions import rank
from unischema.analysis.suggestions import suggest
from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.settings import Settings
from unischema.training.train import train

KNOWN = ("Ann", "employer", "Yale")
MISSING = ("Eve", "employer", "Rice")
FICTION = {
    "X historian at Y": ["Ann Yale", "Bob Duke", "Eve Rice"],
    "X professor at Y": ["Ann Yale", "Bob Duke", "Eve Rice", "Cy Duke"],
    "X clerk at Y": ["Di Rice"],
    "employer": ["Ann Yale", "Bob Duke", "Cy Duke", "Di Rice"],
    "X was born in Y": ["Ann Oslo", "Bob Rome"],
    "place of birth": ["Ann Oslo", "Bob Rome"],
}


@pytest.fixture(scope="module")
def scholars():
    rows = [(*pair.split(), name) for name, pairs in FICTION.items() for pair in pairs]
    frame = pd.DataFrame(rows, columns=["subject", "object", "relation"])
    frame["kind"] = ["text" if name.startswith("X") else "kb" for name in frame["relation"]]
    frame["sentence"] = [r.replace("X", s).replace("Y", o) * ("X" in r) for s, o, r in rows]
    return train(Facts.from_frame(frame), Settings(components="N", holdout=0, epochs=100))


@pytest.mark.parametrize("components", [None, "N", "F", "E", "L", "Q", "C"])
def test_terms_sum_to_the_predicted_score(model_of, components):
    model = model_of(components)
    for row in rank(model, relations=["works for"], top=3).to_frame().itertuples():
        why = explain(model, row.subject, row.relation, row.object)
        assert why.terms["contribution"].sum() == pytest.approx(row.score, abs=1e-4)
        assert "".join(why.shares.index.drop("bias", errors="ignore")) == model.settings.components
        assert why.probability == pytest.approx(getattr(row, "probability", None), abs=1e-4)
        assert not why.observed


def test_a_new_pair_scores_as_it_does_among_candidates(model_of):
    model, patterns = model_of(), ["X works at Y", "X proudly joined Y"]
    candidates = pd.DataFrame({"subject": "New One", "object": "Acme", "pattern": patterns})
    best = rank(model, kind="kb", candidates=candidates).to_frame().iloc[0]
    why = explain(model, "New One", best["relation"], "Acme", patterns=patterns)
    assert why.score == pytest.approx(best["score"], abs=1e-4)
    assert why.unknown_entities == ("New One", "Acme")
    assert set(why.pushes["relation"]) == set(patterns)


def test_a_push_is_what_leaving_the_fact_out_takes_away(model_of):
    model = model_of()
    subject, object = model.facts.pair_names([model.facts.matrix.sum(axis=1).argmax()]).iloc[0]
    why = explain(model, subject, "X visited Y", object)
    assert why.approximate and len(why.pushes) > 3
    for name, push in zip(why.pushes["relation"], why.pushes["push"], strict=True):
        less = explain(model, subject, "X visited Y", object, without=[name])
        assert why.score - less.score == pytest.approx(push, abs=1e-4)
        left_out = less.pushes[~less.pushes["used"]]
        assert left_out["push"].tolist() == pytest.approx([push], abs=1e-4)


def test_an_observed_fact_is_no_evidence_for_itself(scholars):
    why = explain(scholars, *KNOWN)
    assert why.observed and not why.approximate
    assert set(why.terms["reason"]) == {"X historian at Y", "X professor at Y"}
    assert set(why.pushes["relation"]) == set(why.terms["reason"])
    assert "Ann" not in why.similar["subject"].tolist()


def test_similar_pairs_have_the_relation_and_the_same_patterns(scholars):
    similar = explain(scholars, *MISSING).similar
    assert similar["subject"].tolist() == ["Ann", "Bob", "Cy", "Di"]


def test_sentences_follow_the_pushes(scholars):
    why = explain(scholars, *MISSING)
    assert why.sentences["relation"].tolist() == why.pushes["relation"].tolist()
    assert why.sentences["sentence"].str.contains("Eve").all()


def test_mistakes_are_named(scholars):
    with pytest.raises(UnischemaError, match="not observed"):
        explain(scholars, *MISSING, without=["X clerk at Y"])
    with pytest.raises(UnischemaError, match="takes 2 names"):
        explain(scholars, "Eve", "employer", "")
    with pytest.raises(UnischemaError, match="no arg3"):
        explain(scholars, *MISSING, "1990")


def test_evidence_stays_with_its_row(scholars):
    rows = [MISSING, ("Nobody", "employer", "Yale"), KNOWN]
    frame = pd.DataFrame(rows, columns=["subject", "relation", "object"], index=[7, 3, 5])
    shown = with_evidence(scholars, frame)
    patterns = "X professor at Y; X historian at Y"
    assert shown["observed"].tolist() == [patterns, "", f"employer; {patterns}"]
    assert [text.count("Eve") for text in shown["sentences"]] == [2, 0, 0]
    assert list(with_evidence(scholars, frame[:0])) == list(shown)


def test_a_long_list_of_observed_facts_says_what_it_leaves_out(facts_of):
    rows = [("a", f"r{i}", "b") for i in range(MOST_OBSERVED + 3)] + [("b", "r0", "c")]
    model = train(facts_of(*rows), Settings(components="N", holdout=0, epochs=1))
    assert with_evidence(model, model.facts.to_frame())["observed"][0].endswith("; and 3 more")


def test_a_new_sentence_suggests_a_relation_and_is_its_evidence(scholars):
    sentence = "Cy was born in Rome."
    best = suggest(scholars, f"It rained. {sentence}").iloc[0]
    assert tuple(best[:3]) == ("Cy", "place of birth", "Rome")
    assert (best["observed"], best["sentences"]) == ("X was born in Y", sentence)
    with pytest.raises(UnischemaError, match="two entities"):
        suggest(scholars, "It rained.")
