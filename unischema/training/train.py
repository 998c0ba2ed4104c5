"""Training: fit without some facts to validate and calibrate, then fit on all of them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unischema.errors import warn
from unischema.facts.table import Facts
from unischema.model import diagnostics
from unischema.model.model import Model
from unischema.model.part import Part
from unischema.model.settings import Settings
from unischema.progress import Callback, Progress, ignore, portion, progress_bar, watching
from unischema.training.defaults import resolve
from unischema.training.feedback.adaptation import adapt, decided, with_judgments
from unischema.training.inputs import FactSources, read_inputs
from unischema.training.plan import plan
from unischema.training.resources import resources_for
from unischema.training.runner import Outcome, run_fits
from unischema.training.validation.probabilities import with_covered_biases
from unischema.training.validation.split import HoldOut, hold_out
from unischema.training.validation.validate import Validated, unvalidated, validate, validation_of


def train(
    facts: FactSources,
    settings: Settings | str | None = None,
    *,
    watch: Callback | None = None,
    **options: Any,
) -> Model:
    """Train a model on all the facts. Some are first held out, to validate and calibrate it.

    Args:
        facts: `Facts`, or whatever `read_facts` takes: a file, a frame, or a list of either.
        settings: `Settings`, or the name of a preset. By default, they suit the facts.
        watch: A function that is called with each `Progress`, and may raise to cancel. By
            default, long work shows a bar on a terminal or in a notebook.
        **options: Any field of `Settings`, such as `components="neighbourhood,latent"` or
            `seed=1`, which overrides the settings. Also `preset`, to name one by keyword;
            `columns`, as in `read_facts`; `judgments`, a table of `subject relation object label`
            to learn from; and `attributes`, a table about entities for the factorization machine.

    Returns:
        A `Model`.

    >>> rows = [("Oslo", "X capital of Y", "Norway"), ("Oslo", "located in", "Norway"),
    ...         ("Rome", "X capital of Y", "Italy"), ("Ibsen", "X born in Y", "Skien")]
    >>> facts = pd.DataFrame(rows, columns=["subject", "relation", "object"])
    >>> model = train(facts, components="neighbourhood")
    >>> model.predict(relation="located in").iloc[0, :3].tolist()
    ['Rome', 'located in', 'Italy']
    """
    inputs = read_inputs(facts, settings, **options)
    with progress_bar(watch) as watch:
        model = fit_model(*inputs, watch=watch)
    warn(*diagnostics.of_model(model))
    return model


def fit_model(
    facts: Facts,
    settings: Settings,
    judgments: pd.DataFrame | None = None,
    *,
    watch: Callback = ignore,
) -> Model:
    """`train` on what is already read, for callers that report `diagnostics` themselves."""
    judged, before = None, facts
    if judgments is not None and len(verdicts := decided(judgments, facts)):
        judged = verdicts
        facts, before = with_judgments(facts, judged)
    settings = resolve(settings, facts)
    fits = plan(settings, facts)
    share, graph = settings.holdout, any(fit.in_graph for fit in fits)
    with resources_for(fits):
        held = watching(lambda _: hold_out(before, share, graph=graph), watch) if share else None
        unjudged = None if judged is None else before
        outcomes = run_fits(
            fits, held, facts, settings, portion(watch, 0.0, 0.95), unjudged=unjudged
        )
        finish = partial(_finish, facts, before, settings, held, outcomes, judged)
        model = watching(finish, portion(watch, 0.95, 1.0))
    watch(Progress("Done", 1.0))
    return model


def _finish(
    facts: Facts,
    before: Facts,
    settings: Settings,
    held: HoldOut | None,
    outcomes: list[Outcome],
    judged: pd.DataFrame | None,
    watch: Callback,
) -> Model:
    if held:
        watch(Progress("Weighing and calibrating", 0.0))
        found = validate(facts, held, outcomes)
    else:
        cause = "too few facts could be held out" if settings.holdout else "nothing was held out"
        found = unvalidated(outcomes, cause)
    watch(Progress("Finishing", 0.8))

    def model_of(seen: Facts, parts: str) -> Model:
        named = [(o.fit.name, part) for o in outcomes for part in getattr(o, parts)]
        return _model(seen, settings, found, named)

    model = replace(
        model_of(facts, "parts"), validation=found.validation, history=_history(outcomes)
    )
    if judged is None:
        return model
    if held:  # the figures must be of a model that has learnt from the verdicts too
        adapted = adapt(model_of(held.training, "validation_parts"), judged)
        model = replace(model, validation=validation_of(adapted, held, facts, found.weights))
    adapted = adapt(model, judged, before=model_of(before, "unjudged"))
    return replace(adapted)  # a copy, which does not keep the uncorrected model in memory


def _model(
    facts: Facts, settings: Settings, found: Validated, parts: list[tuple[str, Part]]
) -> Model:
    """`parts` has the name of each one's fit."""
    ratios = [found.graph_weights.get(name, 0) / found.weights[name] for name, _ in parts]
    model = Model(
        facts,
        settings,
        parts=tuple(part.scaled(found.weights[name]) for name, part in parts),
        graph_weights=np.array(ratios, np.float32) if found.graph_weights else None,
        calibration=found.calibration,
        why_uncalibrated=found.why_uncalibrated,
    )
    if model.calibration is None:
        return model
    calibration = with_covered_biases(model, found.graph_line)
    if settings.completeness:
        calibration = calibration.with_completeness(settings.completeness)
    return replace(model, calibration=calibration, uncorrected=calibration)


def _history(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = [(p.curve, p.epoch, p.loss, p.held_out_map) for o in outcomes for p in o.history]
    columns = {"curve": "str", "epoch": "int64", "loss": "float64", "held_out_map": "float64"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
