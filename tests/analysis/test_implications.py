import numpy as np
import pytest

from unischema.analysis.implications import believed, examples, implications
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.model.storage import load_model, save_model


@pytest.mark.parametrize("components", [None, "F"])
def test_the_planted_directions_are_recovered(model_of, small_world, components):
    model = model_of(components)
    assert len(small_world.implications) > 10
    for premise, conclusion in small_world.implications.itertuples(index=False):
        found = implications(model, premise, top=0).set_index(["premise", "conclusion"])
        row = found.loc[premise, conclusion]
        assert row["strength"] > row["reverse_strength"]


def test_the_overall_list_is_mostly_true(model_of, small_world):
    found = implications(model_of(), top=15)
    assert list(found) == ["premise", "conclusion", "strength", "reverse_strength", "support"]
    table = small_world.facts.to_frame().merge(found, left_on="relation", right_on="premise")
    assert len(found) == 15
    assert small_world.is_true(table.assign(relation=table["conclusion"])).mean() > 0.85


def test_beliefs_in_blocks_are_the_top_of_the_whole_ranking(model_of, monkeypatch, tmp_path):
    save_model(model_of("F"), tmp_path / "copy")
    monkeypatch.setattr(scoring, "_FLOATS_PER_BLOCK", 10_000)
    model = load_model(tmp_path / "copy")
    facts, ids = model.facts, np.arange(10)
    scores = scoring.grid(
        model, scoring.features(model, Pairs.of_rows(facts, np.arange(facts.n_pairs))), ids
    )
    scores[facts.by_relation[ids].nonzero()] = np.inf
    places = (-scores).argsort(axis=1).argsort(axis=1)
    assert (believed(model, ids).toarray() == (places < 2 * facts.support[ids, None])).all()


def test_examples_add_up_to_the_strength(model_of):
    model = model_of()
    row = implications(model, "X professor at Y").iloc[-1]
    sorts = examples(model, row["premise"], row["conclusion"], top=10_000)["conclusion"]
    assert (sorts == "observed").sum() == row["support"]
    assert (sorts != "doubted").mean() == pytest.approx(row["strength"])
