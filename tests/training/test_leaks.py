"""Facts that are pure noise must rank at chance when they are held out."""

import numpy as np
import pandas as pd
import pytest

from unischema import Facts, train
from unischema.model import encoder
from unischema.model.registry import COMPONENTS
from unischema.training.defaults import obstacle

FACT = ["subject", "relation", "object"]


def noise(text):
    """Every fact names its source, and every pattern has its mirror image, as extraction gives."""
    random = np.random.default_rng(0)
    entities = np.char.add("e", random.integers(600, size=(2, 3000)).astype(str))
    pairs = pd.DataFrame({"subject": entities[0], "object": entities[1]})
    pairs = pairs.query("subject < object" if text else "subject != object").drop_duplicates()
    kb = pairs.sample(frac=0.5 if text else 1, random_state=0)
    names = np.char.add("r", random.integers(4, size=len(kb)).astype(str))
    frames = [kb.assign(relation=names, kind="kb", source=names)]
    for _ in range(3 * text):
        words = np.char.add(
            np.char.add(" w", random.integers(200, size=len(pairs)).astype(str)), " "
        )
        turned = pairs.rename(columns={"subject": "object", "object": "subject"})
        frames += [
            pairs.assign(relation="X" + words + "Y", kind="text", source="news"),
            turned.assign(relation="Y" + words + "X", kind="text", source="news"),
        ]
    if text:  # or the order of the names would tell a pair's patterns, and whether the KB has it
        frames = [flipped(frame) for frame in frames]
    return Facts.from_frame(pd.concat(frames, ignore_index=True), context=["source"])


def flipped(frame):
    numbers = frame["subject"].str[1:].astype(int) * frame["object"].str[1:].astype(int)
    turn = numbers % 997 % 2 == 0
    return frame.assign(
        subject=frame["subject"].mask(turn, frame["object"]),
        object=frame["object"].mask(turn, frame["subject"]),
    )


@pytest.fixture(scope="module", params=[True, False], ids=["text", "graph"])
def facts(request):
    return noise(request.param)


@pytest.mark.filterwarnings("ignore:The model could learn nothing")
@pytest.mark.parametrize("letter", [*COMPONENTS, None])
def test_noise_scores_at_chance(facts, letter):
    if (letter and obstacle(letter, facts)) or (letter == "M" and not encoder.is_ready()):
        pytest.skip("This component cannot be trained here.")
    model = train(facts, components=letter, epochs=20 if letter in tuple("NFE") else 4, dim=16)
    figures = [f for f in model.validation.figures() if f.measure in ("weighted MAP", "MRR")]
    assert len(figures) == 2
    for figure in figures:
        assert figure.value < 2 * figure.chance + 0.01, figure
    assert facts.has_text.any() or model.calibration is None
