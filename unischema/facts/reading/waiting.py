"""A prompt Cancel for work whose steps are single, long library calls."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from unischema.errors import Cancelled
from unischema.progress import Progress, Watcher, ignore

T = TypeVar("T")


def watching(work: Callable[[Watcher], T], watch: Watcher) -> T:
    """Run `work` aside, and call `watch` ten times a second with its last report.

    If `watch` raises, so does this, at once. The work then stops at its next report.
    """
    if watch is ignore:
        return work(watch)
    last, abandoned = Progress("Reading", 0), Event()

    def note(progress: Progress) -> None:
        nonlocal last
        if abandoned.is_set():
            raise Cancelled
        last = progress

    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(work, note)
        while not wait([future], timeout=0.1).done:
            watch(last)
        result = future.result()
        watch(last)
        return result
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
