import numpy as np
import pandas as pd
import pytest

from unischema import train
from unischema.analysis import listing as module
from unischema.analysis.listing import FLOOR, Listing
from unischema.analysis.predictions import rank
from unischema.analysis.review.judging_order import next_to_judge, rank_changes
from unischema.analysis.review.verdicts import VERDICTS, verdicts_of
from unischema.training.feedback.adaptation import adapt

FACT = ["subject", "relation", "object"]


def listing(model, **selection):
    return Listing(model, **selection).under(model)


def test_a_listing_has_all_that_reaches_the_floor(model_of):
    found = listing(model_of(), kind="kb")
    assert len(found) == len(rank(model_of(), kind="kb", threshold=FLOOR)) > 100
    assert found.notes == ()


def test_a_wide_listing_is_bounded_and_says_so(model_of, monkeypatch):
    monkeypatch.setattr(module, "MOST_RELATIONS", 10)
    monkeypatch.setattr(module, "MOST_LISTED", 50)
    found = listing(model_of(), kind="text")
    assert len(found) == 50 and len(np.unique(found.relations)) == 10
    assert "10 commonest" in found.notes[0] and "best 5" in found.notes[1]


def test_the_improbable_is_listed_when_there_is_nothing_else(model_of, monkeypatch):
    monkeypatch.setattr(module, "FLOOR", 1.0)
    assert len(listing(model_of(), relations=["works for"])) == 20


def test_it_follows_judgments_as_a_new_ranking_would(model_of, small_world):
    model = model_of()
    kept, first = Listing(model, kind="kb"), listing(model, kind="kb").to_frame()
    judged = first[:1500:25].assign(label=lambda rows: rows.index % 3 > 0)
    for count in (20, 21, 60, 20):
        adapted = adapt(model, judged[:count])
        found = kept.under(adapted).to_frame()
        expected = rank(adapted, kind="kb", threshold=FLOOR).to_frame()
        both = found.merge(expected, on=FACT)
        assert len(both) == pytest.approx(len(found), abs=2) == len(expected)
        np.testing.assert_allclose(both["probability_x"], both["probability_y"], atol=1e-4)
        assert found.merge(judged[:count], on=FACT)["label"].all()


def test_every_candidate_gets_a_score_or_a_reason(model_of):
    model = model_of()
    worst = rank(model, kind="kb", top=0).to_frame()[FACT][-3:]
    found = listing(model, candidates=pd.concat([worst, worst[:1].assign(relation="orbits")]))
    assert len(found) == 3 and (found.probabilities < FLOOR).all()
    assert "orbits" in found.left_out["reason"].item()

    pairs = model.facts.pair_names(np.arange(300))
    found = listing(model, candidates=pairs, relations=["works for"])
    scored, unscored = found.to_frame()[["subject", "object"]], found.left_out
    assert len(scored) + len(unscored) == 300 and (found.probabilities < FLOOR).any()
    observed = model.facts.to_frame().query("relation == 'works for'")
    assert len(unscored.merge(observed)) == len(unscored) > 0


def test_a_random_order_is_even_and_goes_on_where_it_stopped(model_of):
    ranking = listing(model_of(), kind="kb")[:1000]
    drawn = next_to_judge(ranking, "random", 200)
    assert np.median(drawn.scores) == pytest.approx(np.median(ranking.scores), abs=0.3)
    later = next_to_judge(ranking[ranking.scores != drawn.scores[0]], "random", 5)
    assert later.scores.tolist() == drawn.scores[1:6].tolist()


def test_the_informative_order_asks_about_each_unknown_thing_once(facts_of):
    """The KB is unsure of six patterns, each of many pairs. Six verdicts should spread out."""
    rows = []
    for pair in range(900):
        rows.append((f"s{pair}", f"X p{pair % 9} Y", f"o{pair}"))
        if pair % 9 < 6 and pair // 9 % 3 == 0:
            rows.append((f"s{pair}", "r", f"o{pair}"))
    model, judged = train(facts_of(*rows), components="F", optimizer="als", dim=9), pd.DataFrame()
    for _ in range(6):
        ranking = rank(adapt(model, judged) if len(judged) else model, kind="kb", unjudged=True)
        asked = next_to_judge(
            ranking[np.argsort(ranking.entities[:, 0])], "informative", 1
        ).to_frame()
        judged = pd.concat([judged, asked[FACT].assign(label=len(judged) % 2 == 0)])
    assert (judged["subject"].str[1:].astype(int) % 9).nunique() >= 5


def test_rank_changes_are_ranked_among_the_unjudged(model_of):
    before = listing(model_of(), kind="kb")[:4]
    judged = before[:1].to_frame().assign(label=True)
    moved = rank_changes(before, before[np.array([0, 3, 1, 2])], judged)
    assert moved[["before", "after"]].to_numpy().tolist() == [[3, 1], [2, 3], [1, 2]]


def test_verdicts_found_by_id_are_those_found_by_name(model_of):
    model = model_of()
    known = listing(model, kind="kb").to_frame()[FACT][:60]
    new = known[:6].assign(subject=["Ann", "Bo", "Cy"] * 2)
    ranking = listing(model, candidates=pd.concat([known, new]))
    others = [new.assign(subject="Di"), known.assign(relation="orbits"), known.assign(arg3="x")]
    judged = pd.concat([known[::2], new[::-2], known[::3], *others], ignore_index=True)
    judged["label"] = pd.array(np.resize([True, False, None, True], len(judged)), "boolean")
    expected = verdicts_of(ranking.to_frame(), judged)
    assert set(expected) == set(VERDICTS)
    assert ranking.verdicts(judged).tolist() == expected.tolist()
