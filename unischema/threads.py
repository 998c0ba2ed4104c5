"""Running array work on several threads, with results that do not depend on their timing."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice

from threadpoolctl import ThreadpoolController


@cache
def cores() -> int:
    """The cores that this process may use, within any limit of its container."""
    import joblib

    return int(joblib.cpu_count())


def in_parallel[Task, T](work: Callable[[Task], T], tasks: Iterable[Task]) -> list[T]:
    """Run all the tasks at the same time, the first on this thread."""
    first, *others = tasks
    futures = [_helpers().submit(work, task) for task in others]
    return [work(first), *(future.result() for future in futures)]


def in_order[Task, T](work: Callable[[Task], T], tasks: Iterable[Task]) -> Iterator[T]:
    """Like `map`, on every core, and never more than a few tasks ahead of the reader."""
    tasks = iter(tasks)
    if len(first := list(islice(tasks, 2))) < 2:
        yield from map(work, first)
        return
    running: deque[Future[T]] = deque()
    with serial_blas, ThreadPoolExecutor(cores()) as pool:
        for task in chain(first, tasks):
            running.append(pool.submit(work, task))
            if len(running) > 2 * cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(256, "unischema-kernel")  # a thread starts only when all are busy


class _SerialBlas:
    """Gives BLAS one thread while our own threads do the parallel work.

    The limit is global to the process, so it lasts until the last of its users is done.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            # Looked up each time: numpy and scipy each bring a BLAS, and load it when imported.
            self.limits.enter_context(ThreadpoolController().limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limits.close()


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):  # a forked child has the pool, but none of its threads
    os.register_at_fork(after_in_child=_helpers.cache_clear)
