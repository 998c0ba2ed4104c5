"""Observed facts that a model, without having seen them, finds least plausible.

The facts are cut into folds, and each fold is scored by a model trained on the others. So are
negatives, made by shuffling the fold's relations. A small classifier learns to tell facts from
negatives, given the scores and how much evidence the model had. Its log-odds compare across
relations, and stay near zero for a fact that is merely rare.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from unischema.analysis.catalogue import entity_support
from unischema.errors import UnischemaError
from unischema.facts.table import EMPTY, Facts
from unischema.model import scoring
from unischema.model.hubs import capped
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import blocks
from unischema.model.registry import FOR_GRAPHS
from unischema.model.settings import Settings
from unischema.progress import Callback, Progress, portion, progress_bar
from unischema.training.defaults import usable
from unischema.training.inputs import FactSources, read_inputs
from unischema.training.train import fit_model

FOLDS = 5
"""Each model sees four fifths of the facts. More folds would cost a training each."""
LEAST_FACTS = 200
"""With fewer, the classifier has too few examples to learn from."""
_QUICK = "PWK"
"""The default components here: they are fast, and learn no fact by heart."""
_BACKGROUND = 1000
"""How many pairs show what score is usual for a relation."""
_MOST_EXAMPLES = 400_000


def suspects(
    facts: FactSources,
    settings: Settings | str | None = None,
    *,
    top: int = 100,
    watch: Callback | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The observed facts that are likeliest to be errors.

    Args:
        facts: As in `train`.
        settings: As in `train`. By default, a few quick components are used.
        top: How many to list, or 0 for all.
        watch: As in `train`.
        **options: As in `train`.

    Returns:
        `subject relation object kind plausibility`, least plausible first. Plausibility is the
        log-odds of a real fact against a shuffled one.
    """
    inputs = read_inputs(facts, settings, **options)
    with progress_bar(watch) as watch:
        return _suspects(inputs.judged_facts(), inputs.settings, top, watch)


def _suspects(facts: Facts, settings: Settings, top: int, watch: Callback) -> pd.DataFrame:
    if len(facts) < LEAST_FACTS:
        raise UnischemaError(
            f"There are too few facts ({len(facts):,}) to tell which are out of place. "
            f"Give {LEAST_FACTS} or more."
        )
    if top < 0:
        raise UnischemaError(f"top is {top}. Give a number of facts, or 0 for all.")
    settings = _quick(settings, facts)
    random = np.random.default_rng(settings.seed)
    rows, relations = facts.cells
    folds = _folds(rows, random)
    real, negatives = [], []
    for fold in range(FOLDS):
        hidden = folds == fold
        training = capped(facts.without(hidden))
        model = fit_model(training, settings, watch=_of_fold(watch, fold))
        usual = _usual_scores(model, random)
        asked = facts.pairs[rows[hidden]], relations[hidden]
        real.append(_signals(model, usual, *asked))
        negatives.append(_signals(model, usual, *_negatives(facts, *asked, random)))
    watch(Progress("Comparing facts with negatives", 0.95))
    plausibility = np.empty(len(facts))
    plausibility[np.argsort(folds, kind="stable")] = _log_odds(
        np.vstack(real), np.vstack(negatives), len(scoring.parts_by_component(model)), random
    )
    worst = np.argsort(plausibility, kind="stable")[: top or None]
    watch(Progress("Done", 1.0))
    return facts.to_frame(worst).assign(plausibility=plausibility[worst])


def _quick(settings: Settings, facts: Facts) -> Settings:
    suitable = usable(_QUICK + FOR_GRAPHS * facts.is_graph, facts)
    return replace(settings, components=settings.components or suitable, holdout=0.0, repeats=1)


def _of_fold(watch: Callback, fold: int) -> Callback:
    part = portion(watch, 0.95 * fold / FOLDS, 0.95 * (fold + 1) / FOLDS)
    return lambda step: part(Progress(f"Training model {fold + 1} of {FOLDS}", step.fraction))


def _folds(rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A pair's facts are dealt to different folds, so each is judged by the most of the others."""
    folds = np.empty(len(rows), int)
    shuffled_pairs = random.permutation(rows.max() + 1)[rows]
    folds[np.lexsort((random.random(len(rows)), shuffled_pairs))] = np.arange(len(rows)) % FOLDS
    return folds


def _negatives(
    facts: Facts, entities: np.ndarray, relations: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Unobserved facts with another fact's relation or, for half of a graph's, another object."""
    entities, relations = entities.copy(), relations.copy()
    other = random.permutation(len(relations))
    by_object = facts.is_graph & (random.random(len(relations)) < 0.5)
    entities[by_object, -1] = entities[other[by_object], -1]
    relations[~by_object] = relations[other[~by_object]]
    rows = facts.find_pairs(entities)
    observed = (rows >= 0) & (facts.matrix[np.maximum(rows, 0), relations] > 0)
    return entities[~observed], relations[~observed]


def _usual_scores(model: Model, random: np.random.Generator) -> np.ndarray:
    """(2, components, relations) the mean and the spread of the scores of random pairs."""
    facts = model.facts
    pairs = Pairs.of_rows(facts, random.permutation(facts.n_pairs)[:_BACKGROUND])
    usual = np.empty((2, len(scoring.parts_by_component(model)), len(facts.relations)))
    for block in blocks(len(facts.relations), 4096):
        ids = np.arange(block.start, block.stop)
        for i, parts in enumerate(scoring.parts_by_component(model).values()):
            scores = np.sum([part.grid(pairs, ids) for part in parts], axis=0)
            usual[:, i, block] = scores.mean(axis=1), scores.std(axis=1) + 1e-6
    return usual


def _signals(
    model: Model, usual: np.ndarray, entities: np.ndarray, relations: np.ndarray
) -> np.ndarray:
    """(facts, signals) each component's standard score, their sum, and counts of evidence."""
    facts, pairs = model.facts, Pairs.of_entities(model.facts, entities)
    scores = [
        np.sum([part.cells(pairs, relations) for part in parts], axis=0)
        for parts in scoring.parts_by_component(model).values()
    ]
    mean, spread = usual[:, :, relations]
    standard = (scores - mean) / spread
    mentions = np.where(entities == EMPTY, np.inf, entity_support(facts)[entities]).min(axis=1)
    evidence = facts.support[relations], facts.is_kb[relations], np.diff(pairs.observed.indptr)
    return np.column_stack([*standard, standard.sum(axis=0), *evidence, mentions])


def _log_odds(
    real: np.ndarray, negatives: np.ndarray, components: int, random: np.random.Generator
) -> np.ndarray:
    from sklearn.ensemble import HistGradientBoostingClassifier

    if not len(negatives):
        raise UnischemaError(
            "Every pair has every relation, so no fact stands out. Add more facts."
        )
    signals = np.vstack([real, negatives])
    sample = random.permutation(len(signals))[:_MOST_EXAMPLES]
    # A higher score never makes a fact less plausible.
    rising = [int(i <= components) for i in range(signals.shape[1])]
    classifier = HistGradientBoostingClassifier(
        max_depth=4, monotonic_cst=rising, l2_regularization=1.0, random_state=0
    )
    with threadpool_limits(1, "openmp"):  # on a busy machine its threads mostly wait for each other
        log_odds = classifier.fit(signals[sample], sample < len(real)).decision_function(real)
    # Trees give many facts the same odds; the scores put those in order.
    return log_odds + 1e-3 * real[:, components]
