"""Where there is nothing to go on, the product says so instead of listing names in their order."""

import pandas as pd
import pytest

from unischema import UnischemaError, evaluate, load_sample, neighbors, predict, train
from unischema.analysis.typed_patterns import as_extracted, matches

FACT = ["subject", "relation", "object"]
TOWNS = [(f"town{i}", "lies in", f"land{i % 3}") for i in range(9)]
TOWNS += [(f"town{i}", "borders", f"town{i + 3}") for i in range(6)]


@pytest.mark.parametrize("options", [{"preset": "fast"}, {"components": "R"}])
def test_a_model_that_learnt_nothing_names_what_would_work(facts_of, options):
    with pytest.warns(UserWarning, match="could learn nothing.*preset default"):
        model = train(facts_of(*TOWNS), **options)
    with pytest.warns(UserWarning, match="could learn nothing.*preset default"):
        assert predict(model).empty
    with pytest.raises(UnischemaError, match=r"no neighbours.*preset default"):
        neighbors(model, relation="borders")


def test_distant_supervision_knows_nothing_of_patterns(model_of):
    model = model_of(components="L")
    with pytest.warns(UserWarning, match=r"Distant supervision \(L\) has nothing"):
        assert predict(model, kind="text").empty
    assert (neighbors(model, relation="works for", top=0)["similarity"] != 0).all()


def test_text_and_kb_that_share_no_pair(facts_of):
    with pytest.warns(UserWarning, match="No pair has both"):
        train(facts_of(*TOWNS, ("Town0", "X lies in Y", "Land0")), epochs=1)


def test_files_that_match_no_names(model_of):
    known = predict(model_of(), kind="kb", top=2)
    other = known.assign(subject=known["subject"].str.upper())
    with pytest.warns(UserWarning, match="No row of the judgments matches"):
        predict(model_of(), judgments=other[FACT].assign(label=1))
    with pytest.warns(UserWarning, match="No row of the ranking 'ap' matches"):
        evaluate(other, known[FACT].assign(label=1))


@pytest.fixture(scope="module")
def wordnet():
    return train(load_sample("wordnet"), components="PW", epochs=4)


@pytest.mark.parametrize(
    "typed", ["X is a town in Y", "x, a town in y.", "is a town in", "X is the Town in Y"]
)
def test_a_typed_pattern_is_read_as_text_would_be(wordnet, typed):
    assert as_extracted(wordnet.facts, pd.Index([typed])).tolist() == ["X town in Y"]
    new = pd.DataFrame({"subject": ["Ambridge"], "object": "Borsetshire", "pattern": typed})
    best = predict(wordnet, candidates=new, kind="kb").iloc[0]
    assert best["relation"] == "part of" and best["probability"] > 0.5


def test_it_says_what_a_typed_pattern_matched(wordnet):
    typed = pd.Index(["X is a town in Y", "X sleepy town in Y", "X zorks Y", "X is Y's father"])
    known, by_words, unknown, _ = matches(wordnet, typed)
    assert "is read as “X town in Y”" in known
    assert "counts through “town”, “in”" in by_words
    assert "none of its words" in unknown
    assert as_extracted(wordnet.facts, typed)[3] == "X is Y's father"
