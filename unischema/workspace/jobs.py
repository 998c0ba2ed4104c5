"""Long work on background threads. A job belongs to a workspace, so it outlives a page or a tab."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from unischema.errors import Cancelled, UnischemaError
from unischema.progress import Callback, Progress

_FINISHED_EACH, _FINISHED_IN_ALL = 12, 300
_ESTIMATE_AFTER = 1.0


@dataclass(eq=False)
class Job:
    title: str
    heavy: bool
    """It takes every core, so it waits for the heavy jobs before it."""
    time_limit: float | None = None
    progress: Progress = field(default_factory=lambda: Progress("Starting", 0.0))
    epochs: list[Progress] = field(default_factory=list)
    result: Any = None
    error: str | None = None
    cancelled: bool = False
    created: float = field(default_factory=time.time)
    started: float | None = None
    _moving_since: tuple[float, float] | None = None
    _ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        """Waiting or running. A cancelled job is over at once, though its thread must unwind."""
        return not (self.cancelled or self._ended.is_set())

    @property
    def succeeded(self) -> bool:
        return self._ended.is_set() and not self.cancelled and self.error is None

    @property
    def seconds_left(self) -> float | None:
        """Estimated from the first progress on, since the time spent compiling would distort it."""
        if self._moving_since is None:
            return None
        since, start = self._moving_since
        spent, done = time.monotonic() - since, self.progress.fraction
        if spent < _ESTIMATE_AFTER or done - start < 0.02:
            return None
        return spent * (1 - done) / (done - start)

    def cancel(self) -> None:
        if self.active:
            self.cancelled = True

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for its thread, and return whether it ended in that time."""
        return self._ended.wait(seconds)

    def _watch(self, progress: Progress) -> None:
        now = time.monotonic()
        if self.cancelled:
            raise Cancelled
        if self.time_limit and self.started and now - self.started > self.time_limit:
            raise UnischemaError(
                f"This server stops a job after {self.time_limit / 60:g} minutes, so that others "
                "get their turn. Use fewer epochs, dimensions or facts."
            )
        if progress.fraction > 0 and self._moving_since is None:
            self._moving_since = now, progress.fraction
        self.progress = progress
        if progress.curve:
            self.epochs.append(progress)

    def _run(self, work: Callable[[Callback], Any]) -> None:
        try:
            self.started = time.monotonic()
            self._watch(self.progress)
            self.result = work(self._watch)
        except Cancelled:
            self.cancelled = True
        except UnischemaError as error:
            self.error = str(error)
        except Exception as error:  # nobody else would hear of it on this thread
            logging.getLogger(__name__).exception("A background job failed")
            self.error = (
                f"This failed unexpectedly ({type(error).__name__}). The terminal has the details."
            )
        finally:
            self._ended.set()


class Jobs:
    """The jobs of all workspaces. Heavy ones run one at a time, first come, first served."""

    def __init__(self) -> None:
        self._jobs: OrderedDict[tuple[Hashable, Hashable], Job] = OrderedDict()
        self._lock = threading.Lock()
        self._heavy = ThreadPoolExecutor(1, "unischema-heavy-job")
        self._light = ThreadPoolExecutor(4, "unischema-job")

    def start(
        self, owner: Hashable, key: Hashable, job: Job, work: Callable[[Callback], Any]
    ) -> Job:
        """Run `work` as `job`, unless one is active under this key: then that one is returned."""
        with self._lock:
            if (earlier := self._jobs.get((owner, key))) and earlier.active:
                return earlier
            self._jobs.pop((owner, key), None)
            self._jobs[owner, key] = job
            finished = [place for place, other in self._jobs.items() if not other.active]
            own = [place for place in finished if place[0] == owner]
            for place in {*own[:-_FINISHED_EACH], *finished[:-_FINISHED_IN_ALL]}:
                del self._jobs[place]
            (self._heavy if job.heavy else self._light).submit(job._run, work)
        return job

    def find(self, owner: Hashable, key: Hashable) -> Job | None:
        with self._lock:
            return self._jobs.get((owner, key))

    def forget(self, owner: Hashable, key: Hashable) -> None:
        with self._lock:
            if job := self._jobs.pop((owner, key), None):
                job.cancel()

    def forget_all(self, owner: Hashable) -> None:
        with self._lock:
            for place in [place for place in self._jobs if place[0] == owner]:
                self._jobs.pop(place).cancel()

    def active(self, owner: Hashable) -> list[Job]:
        with self._lock:
            return [job for place, job in self._jobs.items() if place[0] == owner and job.active]

    def ahead_of(self, job: Job) -> int:
        """How many jobs of its kind must end before this one starts."""
        with self._lock:
            line = [j for j in self._jobs.values() if j.active and j.heavy == job.heavy]
        return line.index(job) if job in line and job.started is None else 0

    def cancel_all(self) -> None:
        with self._lock:
            for job in self._jobs.values():
                job.cancel()


JOBS = Jobs()
