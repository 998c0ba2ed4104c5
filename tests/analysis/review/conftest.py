import numpy as np
import pandas as pd
import pytest

from unischema.model.settings import settings_for
from unischema.training.train import train


@pytest.fixture(scope="session")
def model(small_world):
    return train(small_world.facts, settings_for("fast", dim=16, holdout=0.2))


@pytest.fixture(scope="session")
def judgments(small_world):
    """The truth about every unobserved KB fact of 300 pairs."""
    facts = small_world.facts
    pairs, relations = np.meshgrid(np.arange(300), np.flatnonzero(facts.is_kb))
    asked = facts.with_cells(pairs.ravel(), relations.ravel())
    frame = facts.with_cells(*(asked.matrix > facts.matrix).nonzero()).to_frame()
    return frame.drop(columns="kind").assign(label=small_world.is_true(frame))


@pytest.fixture
def table():
    """`table("score", "a r b 0.5", ...)`: facts of one-word names, with one more column."""

    def make(column, *rows):
        frame = pd.DataFrame(
            map(str.split, rows), columns=["subject", "relation", "object", column]
        )
        values = frame[column].map(lambda cell: None if cell == "?" else float(cell))
        return frame.assign(**{column: values.astype("boolean" if column == "label" else float)})

    return make
