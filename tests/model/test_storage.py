import errno
import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unischema import Facts, UnischemaError, archive, load_model, predict, save_model, train

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = FIXTURES / "format-1.model"


def rewritten(change):
    """The stored model, with `change(name, data)` applied to each entry."""
    file = io.BytesIO()
    with zipfile.ZipFile(STORED) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return file


def test_a_model_of_format_1_keeps_its_scores_but_not_its_wrong_probabilities():
    """Never remake these two files: they stand for what users have stored."""
    model = load_model(STORED)
    expected = pd.read_csv(FIXTURES / "format-1-predictions.tsv", sep="\t", dtype={"subject": str})
    found = predict(model, candidates=expected[["subject", "relation", "object"]])
    by_score = expected.sort_values("score", ascending=False, ignore_index=True)
    pd.testing.assert_frame_equal(
        found, by_score.drop(columns="probability"), check_dtype=False, atol=1e-4
    )
    with pytest.raises(UnischemaError, match=r"release 0\.1\.0.*Train it again"):
        predict(model, threshold=0.5)
    assert model.settings.components == "NFEPWSKRMDCBQL"
    assert model.validation.map() > 0
    assert len(model.judged) == 2
    assert "chance" not in model.validation.summary()[0]


def test_a_model_of_format_1_takes_judgments_and_is_saved_anew(tmp_path):
    model = load_model(STORED)
    before = predict(model, kind="kb", top=5)
    judged = before.iloc[:6, :3].assign(label=[1, 0] * 3)
    assert predict(model, kind="kb", judgments=judged).merge(judged).empty
    save_model(model, tmp_path / "model")
    assert predict(load_model(tmp_path / "model"), kind="kb", top=5).equals(before)


@given(st.lists(st.text(min_size=1, max_size=6), min_size=3, max_size=9))
def test_any_names_survive(tmp_path_factory, names):
    frame = pd.DataFrame({"subject": names, "relation": names[::-1], "object": names[0]})
    model, path = (
        train(Facts.from_frame(frame), epochs=1, components="F"),
        tmp_path_factory.mktemp("m") / "m",
    )
    save_model(model, path)
    again = load_model(path)
    assert again.facts.to_frame().equals(model.facts.to_frame())
    assert again.settings == model.settings


@given(st.floats(0, 0.999))
def test_a_file_cut_short_is_refused(share):
    data = STORED.read_bytes()
    with pytest.raises(UnischemaError, match="cut short"):
        load_model(io.BytesIO(data[: int(len(data) * share)]))


@given(st.floats(0, 0.999), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(share, flip):
    data = bytearray(STORED.read_bytes())
    data[int(len(data) * share)] ^= flip
    try:
        model = load_model(io.BytesIO(data))
    except UnischemaError:
        return
    assert predict(model, top=1).equals(predict(load_model(STORED), top=1))


def test_a_newer_format_says_to_upgrade():
    def newer(name, data):
        return json.dumps(json.loads(data) | {"version": 99}) if name == "header.json" else data

    with pytest.raises(UnischemaError, match=r"format 99.*Upgrade"):
        load_model(rewritten(newer))


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    payload = io.BytesIO()
    np.save(payload, np.array([Trap()]), allow_pickle=True)
    with pytest.raises(UnischemaError, match="not a whole"):
        load_model(rewritten(lambda name, data: payload.getvalue() if name == "0.npy" else data))
    assert not (tmp_path / "ran").exists()


def test_other_files_are_refused(tmp_path):
    archive.write(tmp_path / "facts", "data set", 1, {})
    (tmp_path / "text").write_text("subject\trelation\n")
    for name, message in (
        ("facts", "another kind"),
        ("text", "another kind"),
        ("no", "Cannot open"),
    ):
        with pytest.raises(UnischemaError, match=message):
            load_model(tmp_path / name)


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model").write_bytes(earlier := STORED.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UnischemaError, match="No space"):
        save_model(load_model(STORED), path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model", earlier)]


def test_saving_spares_data_and_keeps_permissions_and_links(tmp_path):
    model, (data, path, link) = (
        load_model(STORED),
        (tmp_path / n for n in ("facts", "model", "link")),
    )
    data.write_text("a\tr\tb\n")
    with pytest.raises(UnischemaError, match="is not a model"):
        save_model(model, data)
    assert data.read_text() == "a\tr\tb\n"
    path.touch(0o600)
    link.symlink_to(path)
    save_model(model, link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert load_model(path).settings == model.settings
