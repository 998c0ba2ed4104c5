"""Ranked predictions: the unobserved facts that a model believes most."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import logit

from unischema.analysis.catalogue import exact_names
from unischema.analysis.lookup import entity_id, relation_id
from unischema.analysis.ranking import Ranking
from unischema.analysis.scanning import Block, Scan, scan_answers, scan_graph, scan_pairs
from unischema.analysis.selection import best_cells
from unischema.errors import UnischemaError
from unischema.facts.reading import as_name
from unischema.facts.table import EMPTY, KB, TEXT, arguments_in
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.threads import in_order

TOP, TOP_OF_PATTERNS = 1000, 10
MOST_PREDICTIONS = 50_000_000


def rank(
    model: Model,
    *,
    relations: Sequence[str] = (),
    kind: str | None = None,
    subject: str | None = None,
    object: str | None = None,
    entity: str | None = None,
    candidates: pd.DataFrame | None = None,
    threshold: float | None = None,
    top: int | None = None,
) -> Ranking:
    """Predictions, best first.

    `relations` and `kind` choose relations; `subject`, `object` and `entity` (in any slot) choose
    pairs. `candidates` has pairs to rank, each with any `pattern`s observed for it, or has a
    `relation` column and so facts to score. `top` is per relation, with 0 for all; by default it
    is all under a `threshold` or of candidate facts, else `TOP`, or `TOP_OF_PATTERNS` for
    patterns that were not asked for by name.
    """
    facts = model.facts
    relations = [relations] if isinstance(relations, str) else list(relations)
    ids = _relation_ids(model, relations, kind)
    is_facts = candidates is not None and "relation" in candidates
    if top is not None and top < 0:
        raise UnischemaError(f"top is {top}. Give a number of predictions, or 0 for all.")
    if top is None and (threshold is not None or is_facts):
        top = 0
    by_default = np.where(facts.is_kb | bool(relations), TOP, TOP_OF_PATTERNS)
    limits = by_default if top is None else np.full(len(by_default), min(top, 2**31))
    floors = _floors(model, threshold)

    if candidates is None and subject is not None and object is not None:
        for name in (subject, object):
            entity_id(facts, name)
        if facts.arity == 2:
            candidates = pd.DataFrame({"subject": [as_name(subject)], "object": [as_name(object)]})
    if candidates is None:
        ranking = _collect(model, _scan(model, ids, subject, object, entity), limits, floors)
    else:
        pairs, asked = _candidate_pairs(model, _matching(candidates, subject, object, entity))
        if len(pairs) and (pairs.entities[:, 1:] == EMPTY).all() and not facts.takes[:, 1].any():
            raise UnischemaError(
                "The candidates have no objects, which every relation of the model takes. "
                "Give a subject and an object in each row."
            )
        if asked is None:
            ranking = _collect(model, scan_pairs(model, ids, pairs), limits, floors)
        else:
            ranking = _score_facts(model, pairs, asked, ids).top(limits)
        ranking = replace(ranking, new_entities=pairs.new_entities)
    if threshold is not None:
        ranking = ranking[np.asarray(ranking.probabilities) >= np.float64(threshold)]
    return ranking.best_first()


def _relation_ids(model: Model, names: Sequence[str], kind: str | None) -> np.ndarray:
    facts = model.facts
    if kind not in (None, KB, TEXT):
        raise UnischemaError(f"There is no kind {kind!r}. Choose {KB} or {TEXT}.")
    ids = (
        np.unique([relation_id(facts, n) for n in names])
        if names
        else np.arange(len(facts.relations))
    )
    return ids if kind is None else ids[facts.is_kb[ids] == (kind == KB)]


def _floors(model: Model, threshold: float | None) -> np.ndarray:
    """For each relation, a score just short of what reaches the threshold."""
    if threshold is None:
        return np.full(len(model.facts.relations), -np.inf, np.float32)
    if not 0 <= threshold <= 1:
        raise UnischemaError(f"The threshold is {threshold}. Give a probability from 0 to 1.")
    calibration = model.calibrated()
    return ((logit(threshold * 0.9999) - calibration.offset) / calibration.slope).astype(np.float32)


def _scan(
    model: Model, ids: np.ndarray, subject: str | None, object: str | None, entity: str | None
) -> Scan:
    facts = model.facts
    given = [
        (slots, entity_id(facts, name))
        for slots, name in ((slice(0, 1), subject), (slice(1, 2), object), (slice(None), entity))
        if name is not None
    ]
    if facts.is_graph and not given:
        unary = ids[facts.takes[ids, 1]]
        lone = Pairs.of_rows(facts, np.flatnonzero(facts.pairs[:, 1] < 0))
        return chain(scan_graph(model, ids), scan_pairs(model, unary, lone))
    if facts.is_graph and len(given) == 1:
        slots, known = given[0]
        return chain(*(scan_answers(model, ids, known, 1 - slot) for slot in range(2)[slots]))
    if not given:
        return scan_pairs(model, ids, None)
    wanted = np.all(
        [(facts.pairs[:, slots] == known).any(axis=1) for slots, known in given], axis=0
    )
    return scan_pairs(model, ids, Pairs.of_rows(facts, np.flatnonzero(wanted)))


def _collect(model: Model, scan: Scan, limits: np.ndarray, floors: np.ndarray) -> Ranking:
    def pick(score: Callable[[], Block]) -> tuple[np.ndarray, ...]:
        block = score()
        standing, covered = block.scores, block.covered
        if covered is None:
            covered = np.broadcast_to(False, standing.shape[1])
        elif model.calibration and (discount := model.calibration.discount[block.relations]).any():
            standing = standing - discount[:, None] * covered
        most = int(limits[block.relations].max())
        rows, columns = best_cells(standing, most, floors[block.relations])
        scores = block.scores[rows, columns]
        return block.entities(rows, columns), block.relations[rows], scores, covered[columns]

    def joined() -> Ranking:
        entities, relations, scores, covered = map(np.concatenate, zip(*found, strict=True))
        return Ranking(model, entities, relations, scores, covered).top(limits)

    found: list[tuple[np.ndarray, ...]] = [
        (model.facts.pairs[:0], np.zeros(0, int), np.zeros(0, np.float32), np.zeros(0, bool))
    ]
    count, room = 0, 2_000_000
    for cells in in_order(pick, scan):
        found.append(cells)
        count += len(cells[1])
        if count > room:
            kept = joined()
            found, count = [(kept.entities, kept.relations, kept.scores, kept.covered)], len(kept)
            room = min(max(room, 2 * count), MOST_PREDICTIONS)
            if count > MOST_PREDICTIONS:
                raise UnischemaError(
                    f"That is over {MOST_PREDICTIONS:,} predictions. Name some relations, or set "
                    "a threshold or a smaller top."
                )
    return joined()


def _matching(
    candidates: pd.DataFrame, subject: str | None, object: str | None, entity: str | None
) -> pd.DataFrame:
    slots = arguments_in(candidates)
    for columns, name in ((slots[:1], subject), (slots[1:2], object), (slots, entity)):
        if name is not None:
            candidates = candidates[(candidates[columns] == as_name(name)).any(axis=1)]
    return candidates


def _candidate_pairs(model: Model, candidates: pd.DataFrame) -> tuple[Pairs, pd.Series | None]:
    """The distinct candidates with their patterns, and their relations if they are facts."""
    slots = arguments_in(candidates)
    distinct = candidates.drop_duplicates([*slots, *(["relation"] * ("relation" in candidates))])
    pairs = Pairs.of_names(model.facts, distinct)
    if "pattern" in candidates:
        seen = candidates.loc[candidates["pattern"].fillna("") != "", [*slots, "pattern"]]
        seen = distinct[slots].assign(position=np.arange(len(distinct))).merge(seen, on=slots)
        patterns = exact_names(model.facts, pd.Index(seen["pattern"], dtype="str"))
        pairs = pairs.adding(seen["position"].to_numpy(), patterns)
    return pairs, distinct.get("relation")


def _score_facts(model: Model, pairs: Pairs, asked: pd.Series, wanted: np.ndarray) -> Ranking:
    codes, names = asked.factorize()
    ids = model.facts.relations.get_indexer(exact_names(model.facts, pd.Index(names)))[codes]
    notes: tuple[str, ...] = ()
    if (ids < 0).any():
        example = str(asked[ids < 0].iloc[0])
        if (ids < 0).all():
            relation_id(model.facts, example)
        notes = (
            f"Left out {(ids < 0).sum():,} candidates whose relation the model does not have, "
            f"such as {example!r}.",
        )
    kept = np.isin(ids, wanted)
    pairs, ids = pairs[kept], ids[kept]
    return Ranking(
        model, pairs.entities, ids, model.cells(pairs, ids), pairs.covered(ids), notes=notes
    )
