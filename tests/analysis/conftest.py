from functools import cache

import pandas as pd
import pytest

from unischema.facts.synthetic import synthetic_world
from unischema.facts.table import Facts
from unischema.model.settings import Settings
from unischema.training.train import train


@pytest.fixture(scope="session")
def small_world():
    return synthetic_world(4000)


@pytest.fixture(scope="session")
def model_of(small_world):
    """Models of the small world, each trained once. They must not be changed."""

    @cache
    def trained(components=None, **settings):
        quick = {"holdout": 0, "epochs": 30, "dim": 32} if components else {}
        return train(small_world.facts, Settings(components=components, **quick | settings))

    return trained


@pytest.fixture(scope="session")
def facts_of():
    """Facts from (subject, relation, object) rows. A relation that has an X is a pattern."""

    def build(rows):
        columns = ["subject", "relation", "object", "arg3"][: len(rows[0])]
        frame = pd.DataFrame(rows, columns=columns)
        is_text = frame["relation"].str.contains("X|path#")
        return Facts.from_frame(frame.assign(kind=is_text.map({True: "text", False: "kb"})))

    return build
