"""Training: fit without some facts to validate and calibrate, then fit on all of them."""

from functools import partial

import pandas as pd

from unischema.facts.table import Facts
from unischema.model.model import Model
from unischema.model.settings import Settings
from unischema.progress import Progress, Watcher, ignore, portion, watching
from unischema.training.calibrating import with_discounts
from unischema.training.holdout import HoldOut, hold_out
from unischema.training.judged import corrected, decided, with_judgments
from unischema.training.plan import plan, resolve
from unischema.training.resources import resources_for
from unischema.training.running import Outcome, run_fits
from unischema.training.validating import blend, validate


def train(
    facts: Facts,
    settings: Settings | None = None,
    *,
    judgments: pd.DataFrame | None = None,
    watch: Watcher = ignore,
) -> Model:
    """A model that has learnt from all the `facts`, and from any `judgments` (with `label`)."""
    judged = pd.DataFrame() if judgments is None else decided(judgments)
    if len(judged):
        facts = with_judgments(facts, judged)
    settings = resolve(settings or Settings(), facts)
    fits = plan(settings, facts)
    share = settings.holdout
    with resources_for(fits):
        held = watching(lambda _: hold_out(facts, share), watch) if share else None
        outcomes = run_fits(fits, held, facts, settings, portion(watch, 0.0, 0.95))
        finish = partial(_finish, facts, settings, held, outcomes, judged)
        model = watching(finish, portion(watch, 0.95, 1.0))
    watch(Progress("Done", 1.0))
    return model


def _finish(
    facts: Facts,
    settings: Settings,
    held: HoldOut | None,
    outcomes: list[Outcome],
    judged: pd.DataFrame,
    watch: Watcher,
) -> Model:
    validation = calibration = None
    if held:
        watch(Progress("Weighing and calibrating", 0.0))
        validation, calibration = validate(facts, held, blend(held, outcomes))
    watch(Progress("Finishing", 0.8))
    weights = validation.weights if validation else _default_weights(outcomes)
    parts = tuple(part.scaled(weights[o.fit.name]) for o in outcomes for part in o.parts)
    model = with_discounts(
        Model(facts, settings, parts, calibration, validation, _history(outcomes))
    )
    return corrected(model, judged) if len(judged) else model


def _default_weights(outcomes: list[Outcome]) -> dict[str, float]:
    weights = {outcome.fit.name: outcome.fit.weight for outcome in outcomes}
    return weights if len(weights) > 1 else dict.fromkeys(weights, 1 / len(outcomes))


def _history(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = [(p.curve, p.epoch, p.loss, p.held_out_map) for o in outcomes for p in o.history]
    columns = {"curve": "str", "epoch": "int64", "loss": "float64", "held_out_map": "float64"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
