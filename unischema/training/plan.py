"""From settings and facts to the list of fits that make the model."""

from dataclasses import replace
from importlib import import_module
from itertools import groupby

import numpy as np

from unischema.facts.table import Facts
from unischema.model.registry import components_in
from unischema.model.settings import Settings
from unischema.training.defaults import graph_letters
from unischema.training.optimizers.learner import Fit


def plan(settings: Settings, facts: Facts) -> list[Fit]:
    """The fits for resolved settings. Each starts on `facts`, or on a part of them."""
    repeats, graph, fits = settings.repeats or 1, graph_letters(settings, facts), []
    for seed in np.random.SeedSequence(settings.seed).generate_state(repeats).tolist():
        for name, components in groupby(components_in(settings.components), lambda c: c.trainer):
            trainer = import_module(f"unischema.training.optimizers.{name}")
            fits += trainer.fits(list(components), settings, facts, seed)
    return [
        replace(fit, weight=fit.weight / repeats, in_graph=fit.name[0] in graph) for fit in fits
    ]
