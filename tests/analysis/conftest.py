import pytest


@pytest.fixture(scope="session")
def model_of(model_of):
    """The shared models, trained briefly where components are named. They must not be changed."""

    def trained(components=None, **settings):
        quick = {"components": components, "holdout": 0, "epochs": 30, "dim": 32}
        return model_of(**(quick if components else {}) | settings)

    return trained
