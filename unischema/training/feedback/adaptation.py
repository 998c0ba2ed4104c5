"""Learning from judgments: at once, or in a new training, where the true ones join the facts.

Either way they correct the calibration (`recalibration`), and reorder their relations
(`reranking`). Both need the score that a fact had before the model knew its verdict.
"""

import numpy as np
import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.cleaning import merge
from unischema.facts.drawing import UNRECORDED
from unischema.facts.labels import with_exact_relations
from unischema.facts.table import KB, Facts, fact_columns
from unischema.model import scoring
from unischema.model.coverage import NEW
from unischema.model.model import Model
from unischema.model.pairs import Pairs, cell_positions, within_arity
from unischema.threads import serial_blas
from unischema.training.feedback.recalibration import recalibrated
from unischema.training.feedback.reranking import reordered


def adapt(model: Model, judgments: pd.DataFrame, before: Model | None = None) -> Model:
    """The model, corrected by the `judgments` that it has not learnt from, with no retraining.

    If it was trained on those judged true, `before` is a model that was not.
    """
    facts, earlier = model.facts, model.judged
    new = decided(judgments, facts)
    new = new[facts.find_relations(new["relation"]) >= 0]
    if len(earlier):  # a later verdict, even an unsure one, takes the place of what was learnt
        names = [name for name in fact_columns(new) if name in earlier]
        given = with_exact_relations(within_arity(judgments, facts), facts)
        is_same = _rows_in(earlier[[*names, "label"]], new[[*names, "label"]])
        new = new[~_rows_in(new[[*names, "label"]], earlier[[*names, "label"]])]
        earlier = earlier[is_same | ~_rows_in(earlier[names], given[names])]
    if new.empty and len(earlier) == len(model.judged):
        return model
    scored = [_scored(before or model, new)] if len(new) else []
    judged = pd.concat([earlier, *scored], ignore_index=True)
    with serial_blas:  # the products are small, and waking threads for them costs more
        model = reordered(scoring.corrected(model, judged=judged), judged[len(earlier) :])
    if model.uncorrected is None:
        return model
    return scoring.corrected(
        model, calibration=recalibrated(model.uncorrected, model.facts, model.judged)
    )


def with_completeness(model: Model, completeness: float) -> Model:
    """The model, if the KB records this share of the true facts. Judgments still correct that."""
    if not 0 < completeness <= 1:
        raise UnischemaError(
            f"The completeness is {completeness:g}. Give a share above 0, and at most 1."
        )
    if model.uncorrected is None:
        raise UnischemaError(f"{model.why_uncalibrated} So completeness has nothing to change.")
    uncorrected = model.uncorrected.with_completeness(completeness)
    calibration = recalibrated(uncorrected, model.facts, model.judged)
    return scoring.corrected(model, uncorrected=uncorrected, calibration=calibration)


def decided(judgments: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """The facts judged true or false, each with its last `label`, and how it was `drawn`."""
    fact = fact_columns(judgments := within_arity(judgments, facts))
    table = with_exact_relations(judgments, facts).drop_duplicates(fact, keep="last")
    table = table.dropna(subset="label").reindex(columns=[*fact, "label", "drawn"])
    table = table.astype({"label": bool, "drawn": "str"}).fillna({"drawn": UNRECORDED})
    return table.reset_index(drop=True)


def with_judgments(facts: Facts, judged: pd.DataFrame) -> tuple[Facts, Facts]:
    """The facts less those judged false: with those judged true, and without, by the same ids."""
    true = judged[judged["label"]]
    joining = true[cell_positions(facts, true) < 0]
    if len(joining):
        kinds = pd.Series(facts.kinds, facts.relations).reindex(joining["relation"], fill_value=KB)
        facts = merge(facts, Facts.from_frame(joining.assign(kind=kinds.to_numpy())))
    facts = _without(facts, judged[~judged["label"]])
    return facts, _without(facts, joining)


def _without(facts: Facts, frame: pd.DataFrame) -> Facts:
    hidden = np.isin(np.arange(len(facts)), cell_positions(facts, frame))
    if hidden.all():
        raise UnischemaError("Every fact is judged false, so none is left to learn from.")
    return facts.without(hidden) if hidden.any() else facts


def _scored(model: Model, judged: pd.DataFrame) -> pd.DataFrame:
    """With each fact's `group`, and the `score` of its parts if it was a prediction."""
    facts = model.facts
    pairs, ids = Pairs.of_names(facts, judged), facts.find_relations(judged["relation"])
    groups = scoring.groups(model, pairs, ids)
    scores = scoring.cells(model, pairs, ids) - scoring.bias(model)[ids, groups]
    # A new pair was judged on patterns that the judgment does not keep.
    is_prediction = (cell_positions(facts, judged) < 0) & (facts.support[ids] > 0) & (groups != NEW)
    return judged.assign(score=np.where(is_prediction, scores, np.nan), group=groups)


def _rows_in(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(others))
