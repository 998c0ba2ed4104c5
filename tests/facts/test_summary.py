import numpy as np
import pandas as pd
import pytest

from unischema.facts import summary
from unischema.facts.table import Facts


@pytest.fixture(scope="module")
def facts():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "subject": random.choice([f"É.{n}" for n in range(150)], 400),
            "relation": random.choice([f"r({n}" for n in range(30)], 400),
            "object": random.choice(["Oslo", "New York", ""], 400),
        }
    )
    return Facts.from_frame(frame.assign(kind=np.where(frame["relation"] < "r(2", "kb", "text")))


def test_figures_agree_with_the_rows(facts):
    rows = facts.to_frame()
    assert summary.counts(facts).kb_facts == (rows["kind"] == "kb").sum()
    sizes = rows.groupby(["subject", "object"]).size().value_counts()
    assert dict(summary.pair_sizes(facts).to_numpy()) == sizes.to_dict()
    per_relation = summary.facts_per_relation(facts).set_index("relation")["facts"]
    assert per_relation.to_dict() == rows["relation"].value_counts().to_dict()
    kb, text = (
        set(zip(part["subject"], part["object"], strict=True)) for _, part in rows.groupby("kind")
    )
    assert summary.pair_overlap(facts) == summary.Overlap(
        len(kb - text), len(text - kb), len(kb & text)
    )
    kb, text = ({name for pair in pairs for name in pair if name} for pairs in (kb, text))
    assert summary.name_overlap(facts) == summary.Overlap(
        len(kb - text), len(text - kb), len(kb & text)
    )


@pytest.mark.parametrize("text", ["", "é.1", "R(1 york", ".*"])
def test_search_is_literal_and_paged(facts, text):
    rows = facts.to_frame()
    lines = (rows["subject"] + " " + rows["relation"] + " " + rows["object"]).str.lower()
    wanted = rows[[all(word in line for word in text.lower().split()) for line in lines]]
    page = summary.search(facts, text, page=1, size=5)
    assert page.total == len(wanted)
    assert page.rows.to_dict() == wanted[5:10].to_dict()
    assert summary.search(facts, text, kind="kb").total == (wanted["kind"] == "kb").sum()


def test_the_corner_is_a_true_and_dense_part(facts):
    corner = summary.corner(facts, 10, 6)
    assert corner.shape == (10, 6)
    observed = set(
        facts.to_frame()[["subject", "object", "relation"]].itertuples(index=False, name=None)
    )
    assert all((cell in observed) == filled for cell, filled in corner.stack().items())
    assert corner.to_numpy().mean() > 3 * summary.counts(facts).density


def test_the_corner_of_one_fact():
    facts = Facts.from_frame(pd.DataFrame({"subject": ["a"], "relation": ["r"]}))
    assert summary.corner(facts).to_numpy().tolist() == [[True]]
