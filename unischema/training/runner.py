"""Running fits side by side, with early stopping, progress and cancelling."""

import copy
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from unischema.errors import Cancelled, UnischemaError
from unischema.facts.table import Facts
from unischema.model.part import Part
from unischema.model.settings import Settings
from unischema.model.validation import ALL, mean_ap
from unischema.progress import Callback, Progress
from unischema.training.optimizers.learner import Fit, Learner
from unischema.training.validation.split import HoldOut, PairQueries, Scores

_CHECKS, _POINTS = 12, 100
"""Held-out checks, and points on the loss curve, in one fit at the most."""
_TOLERANCE, _PATIENCE, _WARM_UP = 0.97, 2, 0.3
"""Held-out MAP is noisy: a later epoch wins unless it is clearly worse than the best."""


@dataclass
class Outcome:
    fit: Fit
    held_out: Scores = field(default_factory=dict)
    validation_parts: list[Part] = field(default_factory=list)
    """With judgments: the parts that gave the held-out scores."""
    unjudged: list[Part] = field(default_factory=list)
    """With judgments: the parts of a fit on the facts without those judged true."""
    parts: list[Part] = field(default_factory=list)
    history: list[Progress] = field(default_factory=list)


def run_fits(
    fits: list[Fit],
    held: HoldOut | None,
    facts: Facts | None,
    settings: Settings,
    watch: Callback,
    *,
    unjudged: Facts | None = None,
) -> list[Outcome]:
    """Run each fit on `held`, then for as many epochs on all `facts`; either may be absent.

    With judgments, `unjudged` are the facts without those judged true, and get a fit as well.
    The callback is called on this thread. If it raises, the fits stop at their next slice.
    """
    reports: queue.SimpleQueue[tuple[int, Progress] | None] = queue.SimpleQueue()
    stop = threading.Event()

    def run(index: int) -> Outcome:
        def report(progress: Progress) -> None:
            if stop.is_set():
                raise Cancelled
            reports.put((index, progress))

        fit = fits[index]
        repeats = [other for other in fits if other.name == fit.name]
        curve = fit.name if len(repeats) == 1 else f"{fit.name}, seed {repeats.index(fit) + 1}"
        stopping = None
        if held and any(
            fit.in_graph or isinstance(query_set, PairQueries) for query_set in held.query_sets
        ):
            stopping = _EarlyStopping(
                held, fit.in_graph, settings.epochs is None, unjudged is not None
            )
        return _run_fit(fit, curve, stopping, facts, unjudged, report)

    costs, done = np.array([fit.cost for fit in fits]), np.zeros(len(fits))
    pool = ThreadPoolExecutor(settings.threads, "unischema-fit")
    try:
        futures = {int(i): pool.submit(run, int(i)) for i in np.argsort(-costs, kind="stable")}
        for future in futures.values():
            future.add_done_callback(lambda _: reports.put(None))
        stage, running = "Preparing (the first run also compiles)", len(fits)
        while running:
            try:
                report = reports.get(timeout=0.1)
            except queue.Empty:
                watch(Progress(stage, float(costs @ done / costs.sum())))
                continue
            if report is None:
                running -= 1
                for future in futures.values():
                    if future.done():
                        future.result()  # one failure ends the training at once
            else:
                index, progress = report
                done[index], stage = max(done[index], progress.fraction), progress.stage
                watch(replace(progress, fraction=float(costs @ done / costs.sum())))
        return [futures[i].result() for i in range(len(fits))]
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _run_fit(
    fit: Fit,
    curve: str,
    stopping: _EarlyStopping | None,
    facts: Facts | None,
    unjudged: Facts | None,
    report: Callback,
) -> Outcome:
    outcome, epochs, held = Outcome(fit), None, stopping.held if stopping else None
    middle = 0.0 if held is None else 1.0 if facts is None else 0.55

    def start(training: Facts) -> Learner:
        return fit.start(training, lambda p: report(Progress(f"{p.stage}: {p.fraction:.0%}", 0.0)))

    def record(progress: Progress) -> None:
        if progress.curve:
            outcome.history.append(progress)
        report(progress)

    if stopping:
        training = stopping.held.training
        _run_epochs(start(training), None, curve, stopping, "Learning", 0.0, middle, record)
        outcome.held_out, outcome.validation_parts, epochs = (
            stopping.scores,
            stopping.parts,
            stopping.epochs,
        )
    if unjudged is not None and unjudged is not facts:
        learner, begin, middle = start(unjudged), middle, (1 + middle) / 2
        _run_epochs(learner, epochs, None, None, "Scoring the judged facts", begin, middle, record)
        outcome.unjudged = learner.parts()
    if facts is not None:
        learner, stage = start(facts), "Learning" if held is None else "Learning from all the facts"
        _run_epochs(learner, epochs, None if held else curve, None, stage, middle, 1.0, record)
        outcome.parts = learner.parts()
        outcome.unjudged = outcome.unjudged or outcome.parts
    return outcome


@dataclass
class _EarlyStopping:
    """Keeps the held-out scores of the epoch to stop at."""

    held: HoldOut
    in_graph: bool
    stop_early: bool
    keep_parts: bool
    scores: Scores = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    epochs: int = 0
    best: float = 0.0
    misses: int = 0

    def check(self, learner: Learner, epochs: int) -> float:
        scores = self.held.scores(learner.parts(), graph=self.in_graph)
        table = self.held.per_relation(scores)
        overall = mean_ap(table, ALL, weighted=True)
        settled = self.stop_early and epochs >= _WARM_UP * learner.epochs
        self.best = max(self.best, overall) if settled else 0.0
        if overall >= _TOLERANCE * self.best:
            self.scores, self.epochs, self.misses = scores, epochs, 0
            self.parts = copy.deepcopy(learner.parts()) if self.keep_parts else []
        else:
            self.misses += 1
        return mean_ap(table, weighted=True)


def _run_epochs(
    learner: Learner,
    epochs: int | None,
    curve: str | None,
    stopping: _EarlyStopping | None,
    stage: str,
    start: float,
    end: float,
    report: Callback,
) -> None:
    epochs, loss = epochs or learner.epochs, 0.0

    def is_due(done: int, times: int) -> bool:
        return done == epochs or done % -(-epochs // times) == 0

    for index in range(epochs):
        progress = Progress(stage, start + (end - start) * index / epochs)
        for loss in learner.epoch(index):
            _require(np.isfinite(loss))
            report(progress)
        checked = None
        if stopping and is_due(index + 1, _CHECKS):
            _require(_is_finite(learner.parts()))
            checked = stopping.check(learner, index + 1)
        if curve and (checked is not None or is_due(index + 1, _POINTS)):
            report(replace(progress, curve=curve, epoch=index + 1, loss=loss, held_out_map=checked))
        if stopping and stopping.misses >= _PATIENCE:
            break
    _require(_is_finite(learner.parts()) and not learner.has_diverged(loss))
    report(Progress(stage, end))


def _is_finite(parts: list[Part]) -> bool:
    """If any vector diverges, so do its relations' rows, so only those are checked."""
    values = (part.rows.data if sparse.issparse(part.rows) else part.rows for part in parts)
    return all(np.abs(some).max(initial=0) < 1e4 for some in values)


def _require(is_sound: bool | np.bool_) -> None:
    if not is_sound:
        raise UnischemaError(
            "Training diverged, so no model was made. Lower the step size or raise the penalty."
        )
