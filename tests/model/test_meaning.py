import os

import pandas as pd
import pytest

from unischema import UnischemaError, archive, load_model, predict, save_model, train
from unischema.model import encoder
from unischema.model.storage import FORMAT_VERSION

NEW = pd.DataFrame({"subject": ["Budapest", "banana"]})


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


def test_vectors_follow_meaning_and_the_cache_changes_nothing(pretrained):
    encoder._VECTORS.clear()
    reports, texts = [], ["Paris", "Budapest", "banana"]
    first = encoder.encode(texts, watch=reports.append)
    assert first[0] @ first[1] > first[0] @ first[2] + 0.15
    assert reports[-1].fraction == 1
    reports.clear()
    assert (encoder.encode(texts[::-1], watch=reports.append)[::-1] == first).all()
    assert not reports


@pytest.fixture
def model(pretrained, facts_of):
    cities = "Paris London Rome Madrid Berlin Vienna Lisbon Dublin Prague Athens Warsaw Oslo"
    fruits = "apple pear plum cherry peach mango lemon grape melon orange apricot lime"
    rows = [(name, "city") for name in cities.split()]
    rows += [(name, "fruit") for name in fruits.split()]
    return train(facts_of(*rows), components="M", holdout=0)


def test_unseen_names_are_scored_by_what_they_mean(model):
    best = predict(model, candidates=NEW, top=1)
    assert sorted(zip(best["relation"], best["subject"], strict=True)) == [
        ("city", "Budapest"),
        ("fruit", "banana"),
    ]


def test_a_model_records_its_encoder_and_refuses_another(model, tmp_path, monkeypatch):
    save_model(model, tmp_path / "model")
    model, (tokenizer, network) = load_model(tmp_path / "model"), encoder.files()
    assert {part.encoder for part in model.parts} == {f"{encoder.REPOSITORY}@{encoder.REVISION}"}
    expected = predict(model, candidates=NEW)

    def use_a_copy(name, ending):
        (folder := tmp_path / name).mkdir()
        (folder / "tokenizer.json").write_bytes(tokenizer.read_bytes() + ending)
        (folder / "model.onnx").symlink_to(network)
        monkeypatch.setenv(encoder.FOLDER_VARIABLE, str(folder))

    use_a_copy("same", b"")
    assert predict(model, candidates=NEW).equals(expected)
    use_a_copy("changed", b" ")
    with pytest.raises(UnischemaError, match=encoder.REVISION):
        predict(model, candidates=NEW)
    assert len(predict(model))  # known names need no encoder


def test_a_model_that_recorded_no_encoder_keeps_its_scores(model, tmp_path):
    save_model(model, path := tmp_path / "model")
    stored = archive.read(path, "model", FORMAT_VERSION, dict)
    for part in stored["parts"].values():
        del part["fields"]["encoder"]
    archive.write(path, "model", FORMAT_VERSION, stored)
    assert predict(load_model(path), candidates=NEW).equals(predict(model, candidates=NEW))


def test_no_text_is_kept_on_disk_and_the_old_cache_goes(pretrained, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    for name in ("vectors-90387606.sqlite", "other"):
        (tmp_path / name).write_text("Oslo")
    encoder._remove_old_cache.cache_clear()
    encoder.encode(["A private name"])
    assert [path.name for path in tmp_path.iterdir()] == ["other"]
    assert not any(b"private" in key + value for key, value in encoder._VECTORS.items())
