"""The trainer of N, F and E: one sum, as in the paper, except where F has its own optimizer."""

from dataclasses import replace

import numpy as np

from unischema.facts.table import Facts
from unischema.model.registry import COMPONENTS, Component, letters_of
from unischema.model.settings import Settings
from unischema.training.optimizers import als, bpr, nmf
from unischema.training.optimizers.learner import Fit

_MOST_DIM, _MOST_TOPICS = 100, 40
"""The paper's number of dimensions, and as many topics as a person will read."""
_ALS_BESIDE_BPR = 2 / 3
"""The share of its weight that ALS keeps, so that F as a whole weighs about the same."""


def fits(components: list[Component], settings: Settings, facts: Facts, seed: int) -> list[Fit]:
    # As many dimensions as relations could copy the matrix, and would infer nothing.
    dim = settings.dim or int(np.clip(min(facts.matrix.shape) // 3, 2, _MOST_DIM))
    found = []
    if settings.optimizer in ("als", "bpr+als"):
        found.append(_als_fit(settings, facts, dim, seed))
    if settings.optimizer == "nmf":
        found.append(_nmf_fit(settings, facts, settings.dim or min(dim, _MOST_TOPICS), seed))
    if settings.optimizer in ("als", "nmf"):
        components = [c for c in components if settings.optimizer not in c.optimizers]
    if components:
        found.append(_bpr_fit(components, settings, facts, dim, seed))
    return found


def _als_fit(settings: Settings, facts: Facts, dim: int, seed: int) -> Fit:
    weight = COMPONENTS["F"].weights["SolvedLatent"]
    if settings.optimizer == "bpr+als":  # a coarse fit adds more to BPR's than a second fine one
        dim, weight = max(2, dim // 2), weight * _ALS_BESIDE_BPR
    return Fit(
        "F by ALS",
        seed,
        weight,
        cost=(settings.epochs or als.EPOCHS) * dim / 130,
        memory=8.0 * sum(facts.matrix.shape) * dim,
        start=lambda training, _: als.Als(training, settings, dim, seed),
        tunable=settings.values_of("shrinkage", "confidence", "dim"),
    )


def _nmf_fit(settings: Settings, facts: Facts, topics: int, seed: int) -> Fit:
    return Fit(
        "F by NMF",
        seed,
        COMPONENTS["F"].weights["SolvedLatent"],  # like ALS, it reconstructs cells of 0 and 1
        cost=(settings.epochs or nmf.EPOCHS) * topics / 150,
        memory=4.0 * sum(facts.matrix.shape) * topics,
        start=lambda training, _: nmf.Nmf(training, settings, topics, seed),
        tunable=settings.values_of("shrinkage", "dim"),
    )


def _bpr_fit(
    components: list[Component], settings: Settings, facts: Facts, dim: int, seed: int
) -> Fit:
    letters, is_beside_als = letters_of(components), settings.optimizer == "bpr+als"
    epochs = settings.epochs or bpr.epochs_for(facts, alone=not is_beside_als)
    settings = replace(settings, epochs=epochs)  # the same schedule with facts hidden
    tunable: dict[str, float | None] = {
        "step_size": settings.step_size or bpr.step_for(facts, letters)
    }
    if letters != "N":
        tunable |= settings.values_of("penalty", "dim")
    if "N" in letters:
        tunable |= settings.values_of("link_penalty")
    return Fit(
        "F by BPR" if is_beside_als and letters == "F" else letters,
        seed,
        next(iter(components[0].weights.values())),
        cost=epochs * 0.1 * len(letters),
        memory=bpr.memory_for(facts, letters, dim, settings.threads or 1),
        start=lambda training, _: bpr.Bpr(training, settings, letters, dim, seed),
        tunable=tunable,
    )
