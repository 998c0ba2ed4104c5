"""Comparing settings on the same held-out facts: an ablation, and a search within a time budget."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.registry import components_in
from unischema.model.settings import Settings
from unischema.model.validation import ALL, mean_ap
from unischema.progress import Callback, Progress, portion, progress_bar
from unischema.training.defaults import graph_letters, resolve
from unischema.training.inputs import FactSources, read_inputs
from unischema.training.plan import plan
from unischema.training.resources import resources_for
from unischema.training.runner import Outcome, run_fits
from unischema.training.validation.split import EntityQueries, HoldOut, PairQueries, hold_out
from unischema.training.validation.validate import blend

_FACTORS = {
    "shrinkage": 2.0,
    "confidence": 3.0,
    "step_size": 2.0,
    "penalty": 2.0,
    "link_penalty": 3.0,
}
"""What a search multiplies or divides each setting by, in the order in which it tries them."""


def ablation(
    facts: FactSources,
    settings: Settings | str | None = None,
    *,
    seeds: int = 3,
    watch: Callback | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Held-out figures of the whole model, of each component alone, and of the whole without it.

    Args:
        facts: As in `train`.
        settings: As in `train`.
        seeds: How many times to train each variant, to show how much of a difference is noise.
        watch: As in `train`.
        **options: As in `train`.

    Returns:
        `variant component components seed map weighted_map chance`, where `variant` is `whole`,
        `alone` or `without`, and `chance` is the weighted MAP of a random order.
    """
    inputs = read_inputs(facts, settings, **options)
    with progress_bar(watch) as watch:
        return _ablation(inputs.judged_facts(), inputs.settings, seeds, watch)


def _ablation(facts: Facts, settings: Settings, seeds: int, watch: Callback) -> pd.DataFrame:
    settings, held = _held_out(facts, settings)
    whole = settings.components or ""
    variants = [("whole", "", whole)]
    for letter in whole if len(whole) > 1 else "":
        variants += [("alone", letter, letter), ("without", letter, whole.replace(letter, ""))]
    rows: list[dict[str, Any]] = []
    for seed in range(settings.seed, settings.seed + seeds):
        done: dict[tuple[str, int], Outcome] = {}
        for place, (variant, letter, letters) in enumerate(variants):
            # The whole model comes first and takes most of the time.
            start, end = (
                (0.0, 0.8)
                if not place
                else 0.8 + 0.2 * np.array([place - 1, place]) / (len(variants) - 1)
            )
            step = portion(watch, *((seed - settings.seed + at) / seeds for at in (start, end)))
            step(Progress("Comparing", 0.0))
            figures = _figures(facts, _with_components(settings, letters, seed), held, done, step)
            rows.append(
                {"variant": variant, "component": letter, "components": letters, "seed": seed}
                | figures
            )
    return pd.DataFrame(rows).drop(columns="objective")


@dataclass(frozen=True)
class Search:
    best: Settings
    trials: pd.DataFrame
    """`trial change map weighted_map chance objective seconds kept`. The first trial is the start.

    The objective is the weighted MAP of all the held-out facts, patterns included.
    """


class _OutOfTime(Exception):
    pass


def search(
    facts: FactSources,
    settings: Settings | str | None = None,
    *,
    seconds: float = 60,
    on_trial: Callable[[Search], None] | None = None,
    watch: Callback | None = None,
    **options: Any,
) -> Search:
    """Change one setting at a time and keep what helps on held-out facts, until time runs out.

    Args:
        facts: As in `train`.
        settings: As in `train`. They are the first trial, which always runs to its end.
        seconds: The time budget.
        on_trial: A function that is called after each trial, with the search so far.
        watch: As in `train`.
        **options: As in `train`.

    Returns:
        The `best` settings, and the `trials` as a frame.
    """
    if not 0 < seconds < np.inf:
        raise UnischemaError(f"The search has {seconds:g} seconds. Give a number above 0.")
    inputs = read_inputs(facts, settings, **options)
    with progress_bar(watch) as watch:
        return _search(inputs.judged_facts(), inputs.settings, seconds, on_trial, watch)


def _search(
    facts: Facts,
    settings: Settings,
    seconds: float,
    on_trial: Callable[[Search], None] | None,
    watch: Callback,
) -> Search:
    best, held = _held_out(facts, settings)
    began, record = time.monotonic(), -np.inf
    rows: list[dict[str, Any]] = []

    def timed(progress: Progress) -> None:
        spent = (time.monotonic() - began) / seconds
        if rows and spent > 1:
            raise _OutOfTime
        watch(Progress(f"Trial {len(rows) + 1}", min(spent, 1.0)))

    waiting, tried = [("the starting settings", best)], set()
    while waiting:
        change, trial = waiting.pop(0)
        if trial in tried:
            continue
        tried.add(trial)
        start = time.monotonic()
        try:
            figures = _figures(facts, trial, held, {}, timed)
        except _OutOfTime:
            break
        except UnischemaError:  # it diverged or would not fit in memory
            if not rows:
                raise
            figures = dict.fromkeys(("map", "weighted_map", "chance", "objective"), np.nan)
        kept = bool(figures["objective"] > record * 1.005)  # less is noise
        if kept:
            best, record = trial, figures["objective"]
            changed = change.split()[0]
            waiting = sorted(_neighbours(best, facts), key=lambda n: n[0].split()[0] != changed)
        rows.append(
            {"trial": len(rows) + 1, "change": change}
            | figures
            | {"seconds": time.monotonic() - start, "kept": kept}
        )
        if on_trial:
            on_trial(Search(best, pd.DataFrame(rows)))
    return Search(best, pd.DataFrame(rows))


def _neighbours(settings: Settings, facts: Facts) -> list[tuple[str, Settings]]:
    values = {name: value for fit in plan(settings, facts) for name, value in fit.tunable.items()}
    changes: list[tuple[str, Any]] = [
        (name, value * factor**direction)
        for direction in (-1, 1)
        for name, factor in _FACTORS.items()
        if (value := values.get(name)) is not None
    ]
    if "dim" in values and settings.dim != 0:
        dims = (settings.dim * 2, settings.dim // 2) if settings.dim else (128, 32)
        changes[1:1] = [("dim", dim) for dim in dims]
    changes.append(("repeats", (settings.repeats or 1) + 1))
    found = []
    for name, value in changes:
        with suppress(UnischemaError):  # past the setting's limits
            found.append((f"{name} {value:.3g}", replace(settings, **{name: value})))
    return found


def _held_out(facts: Facts, settings: Settings) -> tuple[Settings, HoldOut]:
    settings = resolve(settings, facts)
    graph = bool(graph_letters(settings, facts))
    if not settings.holdout or not (held := hold_out(facts, settings.holdout, graph=graph)):
        raise UnischemaError(
            "Comparing settings needs held-out facts. Use more facts, or a larger held-out share."
        )
    return settings, held


def _with_components(settings: Settings, letters: str, seed: int) -> Settings:
    possible = [name for c in components_in(letters) for name in c.optimizers]
    optimizer = settings.optimizer if settings.optimizer in possible else next(iter(possible), None)
    return replace(settings, components=letters, optimizer=optimizer, seed=seed % 2**32)


def _figures(
    facts: Facts,
    settings: Settings,
    held: HoldOut,
    done: dict[tuple[str, int], Outcome],
    watch: Callback,
) -> dict[str, float]:
    """Held-out figures. Fits in `done` are reused, and the others are added to it."""
    fits = plan(settings, facts)
    new = [fit for fit in fits if (fit.name, fit.seed) not in done]
    with resources_for(new):
        for outcome in run_fits(new, held, None, settings, watch):
            done[outcome.fit.name, outcome.fit.seed] = outcome
        outcomes = [done[fit.name, fit.seed] for fit in fits]
        scores = blend(outcomes, PairQueries).scores | blend(outcomes, EntityQueries).scores
        table = held.per_relation(scores)
    return {
        "map": mean_ap(table),
        "weighted_map": mean_ap(table, weighted=True),
        "chance": mean_ap(table, weighted=True, of="chance"),
        "objective": mean_ap(table, ALL, weighted=True),
    }
