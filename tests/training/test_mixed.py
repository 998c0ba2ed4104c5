"""A graph with a little text, and text with a little graph: neither kind of evidence is dropped."""

import numpy as np
import pandas as pd
import pytest

from unischema import explain, predict, train
from unischema.analysis.evaluation import link_prediction
from unischema.facts.reading import read_facts

FACT = ["subject", "relation", "object"]


def text_about(pairs):
    """Pairs whose pattern decides their relation, and the fifth of the facts that is left out."""
    rows = pd.DataFrame({"subject": np.arange(pairs), "object": np.arange(pairs)}).astype("str")
    rows = pd.DataFrame({"subject": "s" + rows["subject"], "object": "o" + rows["object"]})
    verbs = np.array(["wrote", "bought"])[np.arange(pairs) % 2]
    kb = rows.assign(relation=verbs, kind="kb")
    text = rows.assign(relation="X " + verbs + " Y", kind="text")
    return pd.concat([kb.drop(kb.index[::5]), text]), kb[::5][FACT]


@pytest.mark.parametrize("pairs", [30, 150, 3000])
def test_the_default_finds_the_facts_of_both_kinds(clubs, pairs):
    text, from_text = text_about(pairs)
    from_graph = clubs.query("relation == 'lives in'")[::10]
    frame = pd.concat([clubs.drop(from_graph.index).assign(kind="kb"), text])
    model = train(frame)
    for hidden in (from_text, from_graph):
        for relation, facts in hidden.groupby("relation"):
            found = predict(model, relation=relation, top=len(facts))
            assert len(found.merge(facts)) >= 0.8 * len(facts)
            why = explain(model, *found.iloc[0, :3])
            assert why.score == pytest.approx(found["score"][0], abs=1e-3)
    assert link_prediction(model, from_graph.assign(label=True))["MRR"] > 0.8
    for options in ({"top": 0, "entity": "p0"}, {"top": 0, "entity": "s0"}, {}):
        assert not predict(model, kind="kb", **options).duplicated(FACT).any()


def test_every_pair_with_evidence_is_a_candidate(clubs):
    extra = [("p1", "X admires Y", "p1"), ("p2", "visited", "p2"), ("town0", "visited", "club0")]
    facts = read_facts(pd.concat([clubs, pd.DataFrame(extra, columns=FACT)]))
    found = predict(train(facts, epochs=3), relation="lives in", top=0)
    listed = set(zip(found["subject"], found["object"], strict=True))
    assert {("p1", "p1"), ("p2", "p2"), ("town0", "club0"), ("club0", "town0")} <= listed
    assert ("p3", "p3") not in listed
