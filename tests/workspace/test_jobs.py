import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from unischema.errors import UnischemaError
from unischema.progress import Progress
from unischema.workspace.jobs import Job, Jobs
from unischema.workspace.memo import Memo


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.cancel_all()


def endless(started):
    def work(watch):
        started.set()
        while True:
            watch(Progress("Working", 0.5))
            time.sleep(0.005)

    return work


def test_heavy_jobs_wait_their_turn_and_light_ones_do_not(jobs):
    started, order = threading.Event(), []
    first = jobs.start("a", "train", Job("", heavy=True), endless(started))
    waiting = [
        jobs.start(who, "train", Job("", heavy=True), lambda _, who=who: order.append(who))
        for who in "bcd"
    ]
    light = jobs.start("b", "map", Job("", heavy=False), lambda _: 42)
    assert started.wait(10) and light.wait(10)
    assert (light.result, order) == (42, [])
    assert [jobs.ahead_of(job) for job in (first, *waiting)] == [0, 1, 2, 3]
    assert jobs.start("a", "train", Job("", heavy=True), print) is first

    waiting[1].cancel()
    first.cancel()
    assert not first.active
    assert waiting[2].wait(10)
    assert (order, first.succeeded) == (["b", "d"], False)


def test_failures_become_messages(jobs):
    def mistaken(watch):
        raise UnischemaError("Too few facts.")

    late = jobs.start("a", 1, Job("", False, time_limit=0.02), endless(threading.Event()))
    wrong = jobs.start("a", 2, Job("", False), mistaken)
    broken = jobs.start("a", 3, Job("", False), lambda _: {}["/a/secret/path"])
    assert all(job.wait(10) for job in (late, wrong, broken))
    assert "others get their turn" in late.error
    assert wrong.error == "Too few facts."
    assert "KeyError" in broken.error and "secret" not in broken.error


def test_old_results_are_let_go(jobs):
    for key in range(40):
        assert jobs.start("a", key, Job("", False), lambda _: None).wait(10)
    assert jobs.find("a", 0) is None and jobs.find("a", 39).succeeded


def test_the_memo_is_bounded_for_each_owner_and_in_bytes():
    memo = Memo(each=3, budget=10_000)
    memo.get("other", 0, lambda: None)
    for key in (0, 1, 2, 0, 3):
        memo.get("me", key, lambda: np.zeros(10))
    assert (memo.keys("me"), memo.keys("other")) == ([3, 2, 0], [0])
    for key in ("large", "larger"):
        memo.get("me", key, lambda: {"scores": [np.zeros(10_000)]})
    assert (memo.keys("me"), memo.keys("other")) == (["larger", "large"], [])


def test_threads_share_one_computation():
    memo = Memo(each=3, budget=10_000)

    def slow():
        time.sleep(0.05)
        return object()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: memo.get("me", 0, slow), range(4)))) == 1
