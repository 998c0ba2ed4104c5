"""How long work reports on itself, and how it is stopped."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event

from unischema.errors import Cancelled

_QUIET_SECONDS = 0.5
"""Shorter work shows no bar."""


@dataclass(frozen=True)
class Progress:
    """What long work tells the function that is given as `watch`, several times a second.

    Attributes:
        stage: What is happening, in words for the user.
        fraction: The share of the whole job that is done, from 0 to 1.
        curve: After an epoch of training, the name of the fit that it belongs to.
        epoch: That epoch's number.
        loss: The fit's mean loss in that epoch.
        held_out_map: Its weighted MAP on held-out facts, if that was measured after this epoch.
    """

    stage: str
    fraction: float
    curve: str | None = None
    epoch: int | None = None
    loss: float | None = None
    held_out_map: float | None = None


Callback = Callable[[Progress], None]
"""Called several times a second. It cancels the work by raising `errors.Cancelled`."""


def ignore(progress: Progress) -> None:
    """A callback that does nothing."""


@contextmanager
def progress_bar(watch: Callback | None = None) -> Iterator[Callback]:
    """The user's callback, or else one that draws a bar on a terminal or in a notebook."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if watch or not is_watched:
        yield watch or ignore
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=1.0, bar_format=layout, leave=False, delay=_QUIET_SECONDS, miniters=0, smoothing=0
    ) as bar:

        def draw(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.update(min(progress.fraction, 1.0) - bar.n)

        yield draw


def portion(watch: Callback, start: float, end: float) -> Callback:
    """A callback for the step of a job that takes it from fraction `start` to `end`."""
    return lambda step: watch(replace(step, fraction=start + (end - start) * step.fraction))


def watching[T](work: Callable[[Callback], T], watch: Callback) -> T:
    """Run `work` aside, and call `watch` ten times a second with its last report.

    This gives a prompt Cancel to work whose steps are single, long library calls.
    If `watch` raises, so does this, at once. The work then stops at its next report.
    """
    if watch is ignore:
        return work(watch)
    last, abandoned = Progress("Preparing", 0), Event()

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
