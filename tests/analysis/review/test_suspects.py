import pytest

from unischema.analysis.suspects import suspects
from unischema.errors import Cancelled, UnischemaError
from unischema.facts.samples import load_sample
from unischema.facts.synthetic import synthetic_world


def test_the_top_suspects_are_the_corrupted_facts():
    world, fractions = synthetic_world(6500, seed=5, corrupted=0.02), []
    found = suspects(world.facts, watch=lambda step: fractions.append(step.fraction))
    assert len(found) == 100 and found["plausibility"].is_monotonic_increasing
    assert len(found.merge(world.corrupted)) >= 70
    assert fractions[-1] == 1


def test_too_few_facts_are_refused():
    with pytest.raises(UnischemaError, match="too few"):
        suspects(load_sample("classroom"))


def test_it_can_be_cancelled(small_world):
    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        suspects(small_world.facts, watch=cancel)
