import numpy as np

from unischema.analysis import listing as module
from unischema.analysis.listing import FLOOR, listing
from unischema.analysis.predictions import rank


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
