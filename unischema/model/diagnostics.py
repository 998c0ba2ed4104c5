"""Explanations, for the user, of why a result is missing or would mislead."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from unischema.caching import once_per
from unischema.errors import UnischemaError
from unischema.facts.labels import with_exact_relations
from unischema.facts.summary import pair_overlap
from unischema.facts.table import Facts, arguments_in
from unischema.model.calibration import NO_PATTERNS, Calibration
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import evenly
from unischema.model.registry import COMPONENTS, FOR_GRAPHS

NO_EVIDENCE = 1e-6
"""Components that know nothing of a cell give it a score of 0, but for rounding."""
_SAMPLE = 1_000


def calibration_for(model: Model, relations: np.ndarray | None = None) -> Calibration:
    """The calibration, for work that needs probabilities for some of these relations."""
    calibration = model.calibration
    asked = np.arange(len(model.facts.relations)) if relations is None else relations
    if calibration is None or (len(asked) and not calibration.covers[asked].any()):
        why = why_no_probability(model, asked)[0]
        raise UnischemaError(f"{why} Take the top by score instead of a threshold.")
    return calibration


def why_no_probability(model: Model, relations: np.ndarray) -> list[str]:
    """A sentence for each reason why some of these relations get scores alone."""
    if model.calibration is None:
        return [model.why_uncalibrated]
    lacking = relations[~model.calibration.covers[relations]]
    names = model.facts.relations.take(lacking[model.facts.is_kb[lacking]]).tolist()
    reasons = [NO_PATTERNS] * (len(names) < len(lacking))
    if names:
        others = f" and {len(names) - 3:,} more" * (len(names) > 3)
        reasons.append(
            f"There are no probabilities for {', '.join(map(repr, names[:3]))}{others}, whose "
            "held-out facts ranked no better than chance."
        )
    return reasons


def knows_nothing(model: Model, is_blank: np.ndarray) -> str:
    """For predictions of which some, or all, have no score to tell them apart."""
    which = "these" if is_blank.all() else f"{is_blank.sum():,} of these"
    return (
        f"The model could learn nothing about {which} predictions: their scores are all 0, or all "
        f"alike, so their order would mean nothing. {what_would_work(model)}"
    )


def what_would_work(model: Model) -> str:
    letters = model.settings.components or ""
    if len(letters) > 3 or (model.facts.is_graph and set(letters) >= set(FOR_GRAPHS)):
        return "It needs observed facts about a pair, or about its entities."
    names = " and ".join(f"{COMPONENTS[letter].title} ({letter})" for letter in letters)
    return (
        f"{names} {'has' if len(letters) == 1 else 'have'} nothing to go on here. Train with the "
        "preset default, whose components suit the facts."
    )


@once_per
def has_learnt_nothing(model: Model) -> bool:
    """Whether it gives all the unobserved facts of each relation one score, going by a sample."""
    facts = model.facts
    relations = np.argsort(-facts.support, kind="stable")[:_SAMPLE]
    pairs = Pairs.of_rows(facts, evenly(facts.n_pairs, _SAMPLE))
    scores = np.sum([part.grid(pairs, relations) for part in model.parts], axis=0)
    unobserved = pairs.known[:, relations].T.toarray() == 0
    spans = [np.ptp(row[at]) for row, at in zip(scores, unobserved, strict=True) if at.sum() > 1]
    return bool(spans and max(spans) < NO_EVIDENCE)


def of_model(model: Model) -> list[str]:
    """Why a trained model's predictions would mislead."""
    nothing = "The model could learn nothing: all unobserved facts of a relation get one score."
    lines = [f"{nothing} {what_would_work(model)}"] if has_learnt_nothing(model) else []
    return lines + of_facts(model.facts)


def of_runs(runs: Mapping[str, Model | pd.DataFrame], judgments: pd.DataFrame) -> list[str]:
    """Which of the runs would score 0 only because their names are not the judgments'."""
    lines = []
    for name, run in runs.items():
        if isinstance(run, Model):
            lines += of_names(run.facts, judgments, "the judgments")
        elif len(judgments):
            lines += of_names(
                Facts.from_frame(judgments), run, f"the ranking {name!r}", "judgments"
            )
    return list(dict.fromkeys(lines))


def of_facts(facts: Facts) -> list[str]:
    """Why no model could learn what the text says about the KB."""
    pairs = pair_overlap(facts)
    if pairs.both or facts.is_kb.all() or not facts.is_kb.any():
        return []
    return [
        "No pair has both a pattern and a KB fact, so nothing shows what the text says about the "
        "KB. Check that both spell their names alike, and give subject and object in one order."
    ]


def of_names(facts: Facts, table: pd.DataFrame, what: str, known: str = "facts") -> list[str]:
    """Why judgments or a ranking, which `what` names, say nothing of these facts."""
    if table.empty:
        return []
    has_relation = with_exact_relations(table, facts)["relation"].isin(facts.relations)
    names = table[arguments_in(table)].fillna("")
    has_names = (names.apply(lambda slot: slot.isin(facts.entities)) | (names == "")).all(axis=1)
    if (has_relation & has_names).any():
        return []
    kind, row = ("relation", table) if not has_relation.any() else ("names", table[has_relation])
    example = row["relation"].iloc[0] if kind == "relation" else tuple(names.loc[row.index].iloc[0])
    return [
        f"No row of {what} matches the {known}: they lack the {kind} {example!r}, for one. "
        "Check that it is the right file, and that both spell their names alike."
    ]
