import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from unischema.analysis.predictions import rank
from unischema.errors import UnischemaError
from unischema.facts import cleaning
from unischema.facts.reading import Upload, read_facts
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.model.settings import Settings
from unischema.model.storage import load_model
from unischema.training.train import train
from unischema.workspace import Workspace
from unischema.workspace.judgments import Judgments
from unischema.workspace.loading import load_documents, load_tables

TABLE = Upload(
    "cities.csv",
    b"""subject,relation,object,label,split
Oslo,capital of,Norway,1,train
oslo,X lies in Y,Norway,1,train
Bergen,X lies in Y,Norway,1,train
Lima,X lies in Y,Peru,1,train
Lima,X rules Y,Peru,1,train
Bergen,capital of,Norway,0,train
oslo,capital of,Peru,0,test
,capital of,Chile,1,train
""",
)
FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(scope="module")
def model():
    return train(read_facts(TABLE), Settings(components="NF", dim=2, epochs=5, holdout=0))


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path / "workspace")


def files_of(space):
    return sorted(path.suffix for path in (space.folder / "files").iterdir())


def test_after_a_restart_the_user_is_where_they_were(space, model, tmp_path):
    first, _ = load_tables(space, [TABLE]), load_tables(space, [TABLE])
    chosen, _ = space.add_run(first, model, "one"), space.add_run(first, model, "two")
    space.select_run(chosen.id)

    again = Workspace(shutil.copytree(space.folder, tmp_path / "moved"))
    assert [dataset.name for dataset in again.datasets()] == ["cities (2)", "cities"]
    assert (again.current_dataset(), again.current_run()) == (first, chosen)
    assert again.facts(first.id).fingerprint == model.facts.fingerprint
    assert again.model(chosen.id) is again.model(chosen.id)
    assert np.array_equal(again.model(chosen.id).parts[1].rows, model.parts[1].rows)
    assert again.notes(first.id).tables["skipped"]["line"].tolist() == [9]
    assert again.candidates(first.id).to_numpy().tolist() == [["oslo", "capital of", "Peru"]]


def test_cleaning_keeps_runs_and_carries_judgments_and_candidates_along(space, model):
    dataset = load_tables(space, [TABLE])
    run, judgments = space.add_run(dataset, model), Judgments(space, dataset.id)
    judgments.mark(("oslo", "X rules Y", "Norway"), True, "a note")

    renames = {"oslo": "Oslo"}
    merged = space.revise(dataset, cleaning.merge_entities(model.facts, renames), "m", renames)
    dropped = space.revise(merged, cleaning.drop_rare_patterns(space.facts(dataset.id), 2), "d")
    assert "X rules Y" not in space.facts(dataset.id).relations
    assert judgments.of(("Oslo", "X rules Y", "Norway")).note == "a note"
    assert space.candidates(dataset.id)["subject"].tolist() == ["Oslo"]
    assert space.runs(dataset.id) == [run]

    for revision in (dropped, merged, dataset):  # the load itself cannot be undone
        space.undo_revision(revision)
    assert space.dataset(dataset.id) == dataset
    assert judgments.frame()["subject"].tolist() == ["oslo"]
    assert files_of(space) == [".facts", ".model", ".notes"]


def test_a_stale_tab_cannot_overwrite_a_cleaning(space, model):
    dataset = load_tables(space, [TABLE])
    space.revise(dataset, cleaning.drop_rare_patterns(model.facts, 2), "dropped")
    with pytest.raises(UnischemaError, match="changed elsewhere"):
        space.revise(dataset, model.facts, "stale")
    assert space.dataset(dataset.id).change == "dropped"
    assert files_of(space).count(".facts") == 2


def test_deleting_takes_only_what_was_named(space, model):
    doomed, kept = load_tables(space, [TABLE]), load_tables(space, [TABLE])
    space.add_run(doomed, model)
    older, newer = space.add_run(kept, model), space.add_run(kept, model)
    for dataset in (doomed, kept):
        Judgments(space, dataset.id).mark(("Lima", "capital of", "Peru"), True)
    space.delete_dataset(doomed.id)
    space.delete_run(newer.id)
    assert (space.runs(), space.current_run()) == ([older], older)
    assert [len(Judgments(space, d.id).frame()) for d in (doomed, kept)] == [0, 1]
    with pytest.raises(UnischemaError, match="no longer"):
        space.add_run(doomed, model)
    assert files_of(space) == [".facts", ".model", ".notes"]


def test_a_downloaded_run_finds_its_data_set_or_brings_its_own(space, model, tmp_path):
    dataset = load_tables(space, [TABLE])
    downloaded = load_model(io.BytesIO(space.model_bytes(space.add_run(dataset, model).id)))
    assert space.import_run(downloaded, "back").dataset == dataset.id

    other = Workspace(tmp_path / "other")
    run = other.import_run(downloaded, "gift")
    assert (other.current_dataset().name, other.current_run()) == ("gift", run)


def test_names_are_distinct_and_never_empty(space, model):
    dataset = load_tables(space, [TABLE])
    first, second = space.add_run(dataset, model), space.add_run(dataset, model)
    assert (first.name, second.name) == (name := "Neighbourhood and latent features", f"{name} (2)")
    space.rename_run(second.id, " '); DROP TABLE runs; --\n")
    assert space.run(second.id).name == "'); DROP TABLE runs; --"
    with pytest.raises(UnischemaError, match="empty"):
        space.rename_dataset(dataset.id, "  ")


def test_an_extraction_keeps_its_report_and_advice(space):
    text = Upload("notes.txt", b"Oslo is the capital of Norway.")
    notes = space.notes(load_documents(space, [text], [TABLE]).id)
    assert "The KB is small" in notes.advice
    assert "Lima" in notes.tables["unmatched"]["name"].tolist()


def test_a_newer_or_damaged_workspace_is_refused_and_left_alone(space):
    database = space.folder / "workspace.sqlite"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UnischemaError, match="Upgrade"):
        Workspace(space.folder)
    database.write_bytes(b"something else" * 100)
    with pytest.raises(UnischemaError, match="Restore it"):
        Workspace(space.folder)
    assert database.read_bytes() == b"something else" * 100


def test_a_workspace_of_format_1_opens(tmp_path):
    """The folder stands for what users have stored: mend the code, and never write it anew."""
    space = Workspace(shutil.copytree(FORMAT_1, tmp_path / "copy"))
    dataset, run = space.current_dataset(), space.current_run()
    assert (dataset.name, len(space.facts(dataset.id)), run.name) == ("cities", 5, "NF")
    assert len(space.candidates(dataset.id)) == 1
    assert Judgments(space, dataset.id).of(("Lima", "capital of", "Peru")).note == "since 1535"
    assert set(Judgments(space, dataset.id).frame()["drawn"]) == {""}
    model = space.model(run.id)
    scores = scoring.cells(model, Pairs.of_rows(model.facts, np.arange(4)), np.full(4, 2))
    assert scores == pytest.approx([-0.4889, -2.0296, 2.5303, -0.3971], abs=1e-4)
    assert len(rank(model, relations=["capital of"])) == 3


def test_a_run_is_named_after_the_preset_that_trained_it(tmp_path, model_of):
    workspace, models = Workspace(tmp_path), [model_of(), model_of(components="NF", epochs=5)]
    dataset = workspace.add_dataset("world", models[0].facts)
    names = [workspace.add_run(dataset, model).name for model in models]
    assert names == ["Recommended", "Neighbourhood and latent features"]
