"""The verbs that take users' tables: each may be a file or a pandas frame."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from unischema.analysis import evaluation, shortcomings
from unischema.analysis.predictions import rank
from unischema.archive import DAMAGED, kind_of
from unischema.errors import UnischemaError
from unischema.facts.reading import (
    Columns,
    Source,
    as_facts,
    read_attributes,
    read_candidates,
    read_judgments,
    read_ranking,
)
from unischema.facts.table import Facts
from unischema.model.file import load_model
from unischema.model.model import Model
from unischema.model.registry import components_in
from unischema.model.settings import Settings, settings_for
from unischema.progress import Callback, ignore
from unischema.training.feedback.adaptation import adapt, with_completeness


def train(
    facts: Facts | Source | Sequence[Source],
    preset: str | Settings = "default",
    *,
    columns: Columns = None,
    attributes: Source | None = None,
    judgments: Source | None = None,
    watch: Callback = ignore,
    **settings: Any,
) -> Model:
    """Train a model. `settings` are fields of `Settings`, and override the `preset`.

    `attributes` describes entities for the factorization machine, and `judgments` are learnt from.

    >>> rows = [("Oslo", "X capital of Y", "Norway"), ("Oslo", "located in", "Norway"),
    ...         ("Rome", "X capital of Y", "Italy"), ("Ibsen", "X born in Y", "Skien")]
    >>> facts = pd.DataFrame(rows, columns=["subject", "relation", "object"])
    >>> model = train(facts, components="N")
    >>> predict(model, relation="located in").iloc[0, :3].tolist()
    ['Rome', 'located in', 'Italy']
    """
    from unischema.training.train import train as fit  # numba is slow to import

    chosen = settings_for(preset, **settings)
    facts = as_facts(facts, columns)
    if attributes is not None:
        facts = described(facts, attributes, chosen)
    judged = None if judgments is None else read_judgments(judgments)
    if judged is not None:
        _warn(*shortcomings.of_names(facts, judged, "the judgments"))
    model = fit(facts, chosen, judgments=judged, watch=watch)
    _warn(*shortcomings.of_model(model))
    return model


def predict(
    model: Model,
    *,
    relation: str | Sequence[str] | None = None,
    kind: str | None = None,
    subject: str | None = None,
    object: str | None = None,
    entity: str | None = None,
    candidates: Source | None = None,
    threshold: float | None = None,
    top: int | None = None,
    judgments: Source | None = None,
    completeness: float | None = None,
) -> pd.DataFrame:
    """`subject relation object score probability`, best first. See `analysis.predictions.rank`.

    `judgments` correct the list at once, and their facts leave it. `completeness` is the share of
    true facts that the KB is taken to record.
    """
    if completeness is not None:
        model = with_completeness(model, completeness)
    if judgments is not None:
        judged = read_judgments(judgments)
        _warn(*shortcomings.of_names(model.facts, judged, "the judgments"))
        model = adapt(model, judged)
    ranking = rank(
        model,
        relations=() if relation is None else relation,
        kind=kind,
        subject=subject,
        object=object,
        entity=entity,
        candidates=None if candidates is None else read_candidates(candidates),
        threshold=threshold,
        top=top,
        unjudged=judgments is not None,
    )
    _warn(*ranking.notes, *(ranking.unrated if threshold is not None else ()))
    return ranking.to_frame()


def _warn(*notes: str) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)


def evaluate(
    runs: Model | Source | Mapping[str, Model | Source],
    judgments: Source,
    candidates: Source | None = None,
) -> pd.DataFrame:
    """AP per relation, MAP and weighted MAP of a model or a ranking, or of several by name."""
    named = runs if isinstance(runs, Mapping) else {"ap": runs}
    opened, judged = {name: open_run(run) for name, run in named.items()}, read_judgments(judgments)
    _warn(*shortcomings.of_runs(opened, judged))
    asked = None if candidates is None else read_candidates(candidates)
    return evaluation.evaluate(opened, judged, asked)


def open_run(run: Model | Source) -> Model | pd.DataFrame:
    """A model, a model file, or a table of scored facts."""
    if isinstance(run, Model):
        return run
    if isinstance(run, str | Path) and kind_of(Path(run)) in ("model", DAMAGED):
        return load_model(run)
    return read_ranking(run)


def described(facts: Facts, attributes: Source, settings: Settings) -> Facts:
    """The facts with a table of entity attributes, if the settings would use it."""
    if not any(c.reads_attributes for c in components_in(settings.components)):
        raise UnischemaError(
            "Only the factorization machine reads attributes. Add Q to the components, or choose "
            "the preset 'machine'."
        )
    return facts.with_attributes(read_attributes(attributes))
