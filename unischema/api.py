"""The verbs that take users' tables: each may be a file or a pandas frame."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from unischema.analysis import evaluation
from unischema.analysis.predictions import rank
from unischema.archive import is_archive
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
from unischema.model.settings import Settings, settings_for
from unischema.progress import Watcher, ignore


def train(
    facts: Facts | Source | Sequence[Source],
    preset: str | Settings = "default",
    *,
    columns: Columns = None,
    attributes: Source | None = None,
    judgments: Source | None = None,
    watch: Watcher = ignore,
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
    return fit(facts, chosen, judgments=judged, watch=watch)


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
) -> pd.DataFrame:
    """`subject relation object score probability`, best first. See `analysis.predictions.rank`."""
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
    )
    for note in ranking.notes:
        warnings.warn(note, stacklevel=2)
    return ranking.to_frame()


def evaluate(
    runs: Model | Source | Mapping[str, Model | Source],
    judgments: Source,
    candidates: Source | None = None,
) -> pd.DataFrame:
    """AP per relation, MAP and weighted MAP of a model or a ranking, or of several by name."""
    named = runs if isinstance(runs, Mapping) else {"ap": runs}
    return evaluation.evaluate(
        {name: open_run(run) for name, run in named.items()},
        read_judgments(judgments),
        None if candidates is None else read_candidates(candidates),
    )


def open_run(run: Model | Source) -> Model | pd.DataFrame:
    """A model, a model file, or a table of scored facts."""
    if isinstance(run, Model):
        return run
    if isinstance(run, str | Path) and is_archive(Path(run)):
        return load_model(run)
    return read_ranking(run)


def described(facts: Facts, attributes: Source, settings: Settings) -> Facts:
    """The facts with a table of entity attributes, if the settings would use it."""
    if "Q" not in (settings.components or ""):
        raise UnischemaError(
            "Only the factorization machine reads attributes. Add Q to the components, or choose "
            "the preset 'machine'."
        )
    return facts.with_attributes(read_attributes(attributes))
