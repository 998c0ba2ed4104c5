import numpy as np
import pandas as pd
import pytest

from unischema import Facts, train
from unischema.model.hubs import MOST_FACTS_PER_PAIR, capped
from unischema.model.pairs import Pairs


def with_hub(facts, patterns):
    """The pair with most facts gets so many more."""
    frame = facts.to_frame()
    pair = frame.value_counts(["subject", "object"]).index[0]
    rare = {"relation": [f"X word{i} Y" for i in range(patterns)], "kind": "text"}
    hub = pd.DataFrame({"subject": pair[0], "object": pair[1], **rare})
    return Facts.from_frame(pd.concat([hub, frame])), pair


def test_a_hub_loses_its_rarest_patterns_and_no_other_pair_anything(small_world):
    facts, _ = with_hub(small_world.facts, 500)
    left = capped(facts)
    assert np.diff(left.matrix.indptr).max() == MOST_FACTS_PER_PAIR
    assert len(left.to_frame().merge(small_world.facts.to_frame())) == len(small_world.facts)
    assert capped(small_world.facts) is small_world.facts


@pytest.mark.parametrize("components", ["N", "PWKR", "Q"])
def test_the_facts_that_are_weighed_grow_in_step_with_a_hub(small_world, components, monkeypatch):
    facts, pair = with_hub(small_world.facts, 5_000)
    sizes, hiding = [0], Pairs.hiding

    def counted(pairs, relations):
        sizes.append(pairs.observed.nnz)
        return hiding(pairs, relations)

    monkeypatch.setattr(Pairs, "hiding", counted)
    model = train(facts, components=components, epochs=2)
    why = model.explain(pair[0], facts.relations[facts.is_kb][0], pair[1], without=["X word7 Y"])
    assert "X word7 Y" in why.pushes["relation"].tolist()
    assert max(*sizes, *(part.rows.size for part in model.parts)) < 5_000**2 / 20
