import numpy as np
import pandas as pd
import pytest

from unischema.errors import UnischemaError
from unischema.facts.synthetic import synthetic_world
from unischema.facts.table import Facts

WORLD = synthetic_world()


@pytest.mark.parametrize("size", [100, 777, 50_000])
def test_a_world_has_the_size_asked_for_and_is_a_proper_table(size):
    facts = synthetic_world(size, corrupted=0.1).facts
    assert len(facts) == size
    assert Facts.from_frame(facts.to_frame()).fingerprint == facts.fingerprint


def test_the_seed_decides_the_world():
    prints = [synthetic_world(500, seed).facts.fingerprint for seed in (1, 1, 2)]
    assert prints[0] == prints[1] != prints[2]


def test_observed_and_unobserved_are_all_the_true_kb_facts():
    facts = WORLD.facts
    kb = pd.DataFrame({"relation": facts.relations[facts.is_kb]})
    cells = facts.pair_names(np.arange(facts.n_pairs)).merge(kb, how="cross")
    known = pd.concat([facts.to_frame().query("kind == 'kb'"), WORLD.unobserved])
    assert WORLD.is_true(known).all()
    assert not known.duplicated().any()
    assert WORLD.is_true(cells).sum() == len(known)


def test_unknown_names_are_false():
    fact = WORLD.facts.to_frame().tail(1)
    for column in ("subject", "relation", "object"):
        assert not WORLD.is_true(fact.assign(**{column: "nothing"})).any()


def test_the_corrupted_facts_are_exactly_the_false_ones():
    world = synthetic_world(5000, corrupted=0.02)
    observed = world.facts.to_frame()
    assert len(world.corrupted) == 100
    assert observed[~world.is_true(observed)].reset_index(drop=True).equals(world.corrupted)


def test_implications_run_one_way():
    pairs = WORLD.facts.pair_names(np.arange(WORLD.facts.n_pairs))
    assert len(WORLD.implications) >= 10
    for names in WORLD.implications.itertuples(index=False):
        premise, conclusion = (WORLD.is_true(pairs.assign(relation=name)) for name in names)
        assert conclusion[premise].all()
        assert premise[conclusion].mean() < 0.6


def test_the_shape_is_that_of_real_data():
    facts = WORLD.facts
    assert 2.5 < len(facts) / facts.n_pairs < 3.5
    assert (facts.matrix @ facts.is_kb == 0).mean() > 0.4
    assert len(facts.attributes) == len(facts.entities)


def test_an_impossible_world_is_refused():
    with pytest.raises(UnischemaError, match="100 facts"):
        synthetic_world(5)
