"""Kills, full disks and several writers at once."""

import errno
import gzip
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from unischema.errors import UnischemaError
from unischema.facts.reading import Upload, limits, read_candidates
from unischema.facts.table import Facts
from unischema.model.settings import Settings
from unischema.training.train import train
from unischema.workspace import Workspace, visitors
from unischema.workspace.jobs import JOBS, Job
from unischema.workspace.judgments import Judgments
from unischema.workspace.memo import Memo
from unischema.workspace.store import NOTICE

START = """
import os, sys
import pandas as pd
from unischema.facts.table import Facts
from unischema.workspace import Workspace, store
space = Workspace(sys.argv[1])
facts = Facts.from_frame(pd.DataFrame({"subject": ["a"], "relation": ["r"], "object": ["b"]}))
"""
DEATHS = {
    "in a file": "os.fsync = lambda _: os._exit(9); space.add_dataset('new', facts)",
    "in a transaction": """
with space.connect() as database:
    database.execute("PRAGMA cache_size = 1")  # so that the changes reach the file
    database.execute("DELETE FROM datasets")
    database.executemany("INSERT INTO state VALUES (?, ?)", [(i, "x" * 999) for i in range(999)])
    os._exit(9)
""",
}


def some_facts(count=3):
    return Facts.from_frame(
        pd.DataFrame({"subject": [f"s{i}" for i in range(count)], "relation": "r", "object": "o"})
    )


def files_of(space):
    return list((space.folder / "files").iterdir())


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path / "workspace")
    Judgments(space, space.add_dataset("old", some_facts()).id).mark(("s0", "r", "o"), True)
    return space


def assert_whole(space):
    moved = Workspace(space.folder.rename(space.folder.with_name("moved")))  # nothing is cached
    (dataset,) = moved.datasets()
    assert moved.facts(dataset.id).fingerprint == some_facts().fingerprint
    assert len(Judgments(moved, dataset.id).frame()) == 1
    with moved.connect() as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("death", DEATHS)
def test_a_kill_leaves_earlier_work_whole(space, death):
    ended = subprocess.run([sys.executable, "-c", START + DEATHS[death], space.folder])
    assert ended.returncode == 9
    for path in files_of(space):
        os.utime(path, (0, 0))
    assert len(files_of(Workspace(space.folder))) == 1
    assert_whole(space)


def test_the_sweep_spares_a_file_that_is_being_written(space):
    (space.folder / "files" / ".0123456789abcdef.part").touch()
    assert len(files_of(Workspace(space.folder))) == 2


def test_old_files_that_it_did_not_leave_unfinished_stay(space):
    for name in ("mine.model", "a.notes", f"{'0' * 24}.facts", "film.part", ".hidden.part"):
        (path := space.folder / "files" / name).write_text("mine")
        os.utime(path, (0, 0))
    assert len(files_of(Workspace(space.folder))) == 6


@pytest.mark.parametrize("lose", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_lost_database_is_announced_and_the_files_are_recovered(space, lose):
    (dataset,) = space.datasets()
    for facts in (some_facts(), some_facts(5)):  # the second has no data set of its own
        space.add_run(dataset, train(facts, Settings(components="C", epochs=1)))
    (space.folder / "files" / "damaged.model").write_text("no model")
    assert not space.recall(NOTICE)
    lose(space.folder / "workspace.sqlite")
    for _ in range(2):
        again = Workspace(space.folder)
        assert [(d.facts, len(again.runs(d.id))) for d in again.datasets()] == [(5, 1), (3, 1)]
    assert "was missing or empty" in again.recall(NOTICE)
    assert len(again.model(again.runs()[0].id).facts) in (3, 5)
    assert (space.folder / "files" / "damaged.model").exists()


def test_a_full_disk_is_a_message_and_loses_nothing(space, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(UnischemaError, match="free space"):
        patch.setattr(os, "fsync", full)
        space.add_dataset("new", some_facts())
    cramped = Workspace(space.folder, record_bytes=100_000)
    with pytest.raises(UnischemaError, match="disk is full"):
        cramped.add_dataset("new", some_facts(), origin="x" * 200_000)
    assert len(files_of(space)) == 1
    assert_whole(space)


def test_processes_and_threads_write_at_once(tmp_path):
    folder, script = tmp_path / "new", START + "print(flush=True)\n"
    script += "for _ in range(8): space.add_dataset('same', facts)"
    with subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: Workspace(folder).add_dataset("same", some_facts()), range(12)))
    space = Workspace(folder)
    assert len({dataset.name for dataset in space.datasets()}) == 20
    assert all(len(space.facts(dataset.id)) == dataset.facts for dataset in space.datasets())


def test_a_token_opens_its_own_workspace_and_names_no_path(tmp_path):
    mine = visitors.visitor_workspace(tmp_path, "../../mine")
    mine.add_dataset("private", some_facts())
    assert mine.folder.parent == tmp_path / "visitors"
    assert visitors.visitor_workspace(tmp_path, "yours").datasets() == []
    assert len(visitors.visitor_workspace(tmp_path, "../../mine").datasets()) == 1


@pytest.mark.parametrize(("limit", "message"), [("BYTES_EACH", "past"), ("BYTES_IN_ALL", "full")])
def test_visitors_storage_is_bounded(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(visitors, limit, 100_000)
    space = visitors.visitor_workspace(tmp_path, "mine")
    space.add_dataset("small", some_facts())
    with pytest.raises(UnischemaError, match=message):
        space.add_dataset("large", some_facts(5_000))
    assert len(space.datasets()) == len(files_of(space)) == 1


def test_visitors_cannot_unpack_more_than_they_may_store(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.UNPACKED_BYTES)  # restored afterwards
    monkeypatch.setattr(visitors, "UNPACKED_BYTES", 999)
    visitors.visitor_workspace(tmp_path, "mine")
    with pytest.raises(UnischemaError, match="999 bytes when unpacked"):
        read_candidates(Upload("pairs.gz", gzip.compress(b"a,b\n" * 300)))


def test_only_long_absent_visitors_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(visitors, "MOST_VISITORS", 2)
    away, recent = (visitors.visitor_workspace(tmp_path, token) for token in "ab")
    for space, days in ((away, visitors.DAYS_KEPT + 1), (recent, visitors.DAYS_KEPT - 1)):
        space.add_dataset("kept", some_facts())
        os.utime(space.folder, (time.time() - days * 24 * 3600,) * 2)
    visitors.visitor_workspace(tmp_path, "c")
    assert (away.folder.exists(), recent.folder.exists()) == (False, True)
    with pytest.raises(UnischemaError, match="already keeps"):
        visitors.visitor_workspace(tmp_path, "d")


def test_an_expired_visitor_is_forgotten_in_memory_too(tmp_path):
    folder, memo = visitors.visitor_workspace(tmp_path, "a").folder, Memo(each=3, budget=10_000)
    memo.get(folder, "result", lambda: "private")
    assert JOBS.start(folder, "job", Job("", False), lambda _: "private").wait(10)
    os.utime(folder, (0, 0))
    visitors.remove_expired(tmp_path)
    assert (folder.exists(), memo.keys(folder), JOBS.find(folder, "job")) == (False, [], None)
