import pytest

from unischema.errors import UnischemaError
from unischema.facts.samples import SAMPLES, load_sample


def relations_of(facts, subject, object):
    frame = facts.to_frame()
    return set(frame["relation"][(frame["subject"] == subject) & (frame["object"] == object)])


def test_wordnet_is_the_default_and_unknown_keys_are_refused():
    assert list(SAMPLES) == ["wordnet", "classroom", "synthetic", "documents"]
    with pytest.raises(UnischemaError, match="wordnet, classroom"):
        load_sample("other")


@pytest.mark.parametrize("key", SAMPLES)
def test_text_and_kb_overlap_and_leave_gaps(key):
    facts = load_sample(key)
    in_text = facts.matrix @ ~facts.is_kb > 0
    shared = facts.by_relation[facts.is_kb] @ in_text
    assert (shared >= 3).sum() >= 3
    assert (in_text & (facts.matrix @ facts.is_kb == 0)).mean() > 0.2


@pytest.mark.parametrize("key", ["wordnet", "classroom", "documents"])
def test_evidence_marks_both_mentions(key):
    evidence = load_sample(key).evidence
    assert len(evidence) >= 2
    for row in evidence.itertuples():
        for start, end in (row.subject_start, row.subject_end), (row.object_start, row.object_end):
            words = row.sentence[start:end]
            assert words
            assert words == words.strip()
            assert len(words) == end - start


def test_wordnet_has_real_gaps_and_tells_homonyms_apart():
    facts = load_sample("wordnet")
    assert {"X capital of Y", "part of"} <= relations_of(facts, "Paris", "France")
    assert relations_of(facts, "Kampala", "Uganda") == {"X capital of Y", "X city of Y"}
    assert relations_of(facts, "Niobe", "Tantalus") == {"X daughter of Y"}
    assert "Paris (Greek mythology)" in facts.entities
    assert facts.support.min() >= 5


def test_in_the_classroom_historians_are_professors_but_not_the_reverse():
    facts = load_sample("classroom")
    assert facts.matrix.shape == (20, 8)
    columns = facts.relations.get_indexer(["X historian at Y", "X professor at Y"])
    historian, professor = facts.by_relation[columns].toarray() > 0
    assert 0.75 < professor[historian].mean() < 1
    assert historian[professor].mean() < 0.5
