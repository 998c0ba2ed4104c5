from functools import cache

import pytest

from unischema.facts.synthetic import synthetic_world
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
