import os
import select
import socket
import subprocess
import sys

import pandas as pd
import pytest

from unischema import UnischemaError, predict, train
from unischema.model import encoder


@pytest.fixture
def pretrained():
    if not encoder.is_ready():
        assert not os.environ.get("CI"), "CI must fetch the pretrained model"
        pytest.skip("the pretrained extra or its model is not on this machine")


def test_nothing_is_downloaded_unasked_and_the_message_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv(encoder.FOLDER_VARIABLE, str(tmp_path))
    assert not encoder.is_ready()
    with pytest.raises(UnischemaError, match=r"lacks tokenizer\.json|pip install"):
        encoder.encode(["Oslo"])


def test_vectors_follow_meaning_and_the_cache_changes_nothing(pretrained, monkeypatch, tmp_path):
    monkeypatch.setattr(encoder.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    reports, texts = [], ["Paris", "Budapest", "banana"]
    first = encoder.encode(texts, watch=reports.append)
    assert first[0] @ first[1] > first[0] @ first[2] + 0.15
    assert reports[-1].fraction == 1
    reports.clear()
    assert (encoder.encode(texts[::-1], watch=reports.append)[::-1] == first).all()
    assert not reports


def test_unseen_names_are_scored_by_what_they_mean(pretrained, facts_of):
    cities = "Paris London Rome Madrid Berlin Vienna Lisbon Dublin Prague Athens Warsaw Oslo"
    fruits = "apple pear plum cherry peach mango lemon grape melon orange apricot lime"
    rows = [(name, "city") for name in cities.split()] + [
        (name, "fruit") for name in fruits.split()
    ]
    model = train(facts_of(*rows), components="M", holdout=0)
    best = predict(model, candidates=pd.DataFrame({"subject": ["Budapest", "banana"]}), top=1)
    assert sorted(zip(best["relation"], best["subject"], strict=True)) == [
        ("city", "Budapest"),
        ("fruit", "banana"),
    ]


def test_encoding_opens_no_connection_and_leaves_no_device_id(pretrained, tmp_path):
    script = "from unischema.model import encoder; encoder.encode(['Oslo'])"
    environment = {name: str(tmp_path) for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")}
    environment[encoder.FOLDER_VARIABLE] = str(encoder.files()[0].parent)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment |= dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), address)
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
        assert not select.select([proxy], [], [], 0)[0]
    assert [path.name for path in tmp_path.iterdir()] == ["unischema"]
