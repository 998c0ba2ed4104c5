from functools import cache

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from unischema import Facts, train
from unischema.facts.synthetic import synthetic_world

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def facts_of():
    """Facts from rows of subject, relation and objects. A relation with an X is a pattern."""

    def build(*rows):
        width = max(map(len, rows))
        frame = pd.DataFrame([(*row, "", "")[:width] for row in rows])
        frame.columns = ["subject", "relation", "object", "arg3"][: frame.shape[1]]
        is_text = frame["relation"].str.contains("X|path#")
        return Facts.from_frame(frame.assign(kind=is_text.map({True: "text", False: "kb"})))

    return build


@pytest.fixture(scope="session")
def small_world():
    return synthetic_world(5000, seed=1)


@pytest.fixture(scope="session")
def model_of(small_world):
    """A model of the small world, trained once for each choice of settings."""
    return cache(lambda **options: train(small_world.facts, **options))


@pytest.fixture(scope="session")
def clubs():
    """A graph with no text: people in clubs, who know their clubmates and live in its town."""
    rows = []
    for person in range(120):
        club = person % 12
        rows += [(f"p{person}", "member of", f"club{club}")]
        rows += [(f"p{person}", "lives in", f"town{club // 2}")]
        rows += [
            (f"p{person}", "knows", f"p{(person + step) % 120}") for step in (12, -12, 24, -24)
        ]
    return pd.DataFrame(rows, columns=["subject", "relation", "object"])
