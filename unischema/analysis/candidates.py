"""The pairs or facts that a user asks about. Each gets a score, or a reason why not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unischema.analysis.blockwise import scan_pairs
from unischema.analysis.catalogue import exact_names
from unischema.analysis.lookup import relation_id
from unischema.analysis.ranking import Ranking
from unischema.analysis.typed_patterns import as_extracted
from unischema.errors import UnischemaError
from unischema.facts.reading import as_name
from unischema.facts.table import EMPTY, Facts, arguments_in, fact_columns
from unischema.model import scoring
from unischema.model.model import Model
from unischema.model.pairs import Pairs

_REASONS_NAMED = 10


def matching(
    candidates: pd.DataFrame, subject: str | None, object: str | None, entity: str | None
) -> pd.DataFrame:
    slots = arguments_in(candidates)
    for columns, name in ((slots[:1], subject), (slots[1:2], object), (slots, entity)):
        if name is not None:
            candidates = candidates[(candidates[columns] == as_name(name)).any(axis=1)]
    return candidates


def pairs_of(model: Model, candidates: pd.DataFrame) -> Pairs:
    """The distinct pairs, each with any patterns that the candidates give it."""
    return _with_patterns(model, candidates.drop_duplicates(arguments_in(candidates)), candidates)


def given_patterns(facts: Facts, frame: pd.DataFrame, candidates: pd.DataFrame) -> pd.DataFrame:
    """The candidates that give a `pattern` to a row of `frame`, whose position is their `owner`."""
    slots = [slot for slot in arguments_in(candidates) if slot in frame]
    seen = candidates[candidates["pattern"].fillna("") != ""]
    seen = frame[slots].assign(owner=np.arange(len(frame))).merge(seen, on=slots)
    return seen.assign(pattern=as_extracted(facts, pd.Index(seen["pattern"], dtype="str")))


def score_facts(model: Model, candidates: pd.DataFrame, wanted: np.ndarray) -> Ranking:
    """Those facts whose relation is `wanted`, whether or not they are observed."""
    asked = candidates.drop_duplicates(fact_columns(candidates))
    codes, names = asked["relation"].factorize()
    ids = model.facts.find_relations(exact_names(model.facts, pd.Index(names)))[codes]
    if len(ids) and (ids < 0).all():
        relation_id(model.facts, str(names[0]))  # raises, and suggests what was meant
    kept = np.isin(ids, wanted)
    pairs, known = _with_patterns(model, asked, candidates)[kept], ids[kept]
    scores, groups = scoring.cells(model, pairs, known), scoring.groups(model, pairs, known)
    ranking = Ranking(model, pairs.entities, known, scores, groups, pairs.new_entities)
    unknown = asked[ids < 0]
    reasons = [f"the model has no relation {name!r}" for name in unknown["relation"]]
    return leaving_out(ranking, unknown.assign(reason=reasons))


def with_every_pair(ranking: Ranking, candidates: pd.DataFrame, ids: np.ndarray) -> Ranking:
    """With the best of the relations `ids` for each candidate pair that the ranking lacks."""
    model, calibration = ranking.model, ranking.model.calibration
    pairs = pairs_of(model, candidates)
    pairs = pairs[~_rows(pairs.entities).isin(_rows(ranking.entities))]
    found = []
    for score in scan_pairs(model, ids, pairs):
        relations, scores, entities, groups = score()
        odds = calibration.linear(scores, relations[:, None]) if calibration else scores
        best, all_ = np.where(np.isnan(odds), scores, odds).argmax(axis=0), np.arange(len(groups))
        found.append(
            Ranking(model, entities(best, all_), relations[best], scores[best, all_], groups)
        )
    added = Ranking.empty(model).followed_by(found)
    added = added[np.isfinite(added.scores)].best_first()
    added = added[~_rows(added.entities).duplicated()]
    rest = pairs[~_rows(pairs.entities).isin(_rows(added.entities))].names()
    reason = "each relation is observed for it already, or takes another number of names"
    return leaving_out(ranking.followed_by([added]), rest.assign(reason=reason))


def _rows(entities: np.ndarray) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays(list(entities.T))


def leaving_out(ranking: Ranking, rows: pd.DataFrame) -> Ranking:
    """With a record of these candidates, which have a `reason`, and a note for each reason."""
    if rows.empty:
        return ranking
    counts = rows["reason"].value_counts()
    notes = [
        f"Left out {count:,} candidate{'s' * (count > 1)}: {reason}."
        for reason, count in counts.head(_REASONS_NAMED).items()
    ]
    if rest := counts.iloc[_REASONS_NAMED:].sum():
        notes.append(f"Left out {rest:,} more, for reasons like those.")
    columns = [name for name in (*fact_columns(rows), "reason") if name in rows]
    left_out = pd.concat([ranking.left_out, rows[columns]], ignore_index=True)
    return replace(ranking, notes=(*ranking.notes, *notes), left_out=left_out)


def _with_patterns(model: Model, rows: pd.DataFrame, candidates: pd.DataFrame) -> Pairs:
    pairs = Pairs.of_names(model.facts, rows)
    if len(pairs) and (pairs.entities[:, 1:] == EMPTY).all() and not model.facts.takes[:, 1].any():
        raise UnischemaError(
            "The candidates have no objects, which every relation of the model takes. "
            "Give a subject and an object in each row."
        )
    if "pattern" not in candidates:
        return pairs
    seen = given_patterns(model.facts, rows, candidates)
    return pairs.with_text(seen["owner"].to_numpy(), pd.Index(seen["pattern"]))
