"""Ranked predictions: the unobserved facts that a model believes most."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from unischema.analysis import candidates as given
from unischema.analysis.blockwise import Block, Scan, scan_answers, scan_graph, scan_pairs
from unischema.analysis.lookup import entity_id, relation_id
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import FALSE, TRUE
from unischema.analysis.selection import best_cells
from unischema.errors import UnischemaError, warn
from unischema.facts.reading import Source, as_name, read_candidates, read_judgments
from unischema.facts.table import KB, TEXT
from unischema.model import diagnostics, scoring
from unischema.model.diagnostics import NO_EVIDENCE, has_learnt_nothing, knows_nothing
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.progress import Callback, ignore, portion, progress_bar
from unischema.threads import in_order
from unischema.training.feedback.adaptation import adapt, with_completeness

TOP, TOP_OF_PATTERNS = 1000, 10
"""The paper cuts each list at 1,000. Patterns are many, and get fewer unless they are named."""
MOST_PREDICTIONS = 50_000_000
"""A frame of more would take several GB."""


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
    watch: Callback | None = None,
) -> pd.DataFrame:
    """The unobserved facts that the model believes most, best first.

    Args:
        model: A trained model.
        relation: Rank only this relation, or these, by name or by label.
        kind: Rank only the relations of this kind, `"kb"` or `"text"`.
        subject: Rank only the pairs with this subject.
        object: Rank only the pairs with this object.
        entity: Rank only the pairs that have this entity in any slot.
        candidates: A table of `subject object` to rank, each with any `pattern` observed for it,
            or a table of `subject relation object` to score.
        threshold: The least probability to keep.
        top: How many to keep for each relation, or 0 for all. By default, all that reach a
            threshold and all candidate facts are kept. Otherwise a relation gets 1,000, and a
            pattern that `relation` does not name gets 10.
        judgments: A table of `subject relation object label`. It corrects the list at once, and
            the judged facts leave the list.
        completeness: The share of true facts that the KB is taken to record, in place of the
            model's estimate.
        watch: As in `train`.

    Returns:
        `subject relation object score probability`. If no row has a probability, that column is
        left out.
    """
    model = updated(model, judgments, completeness)
    asked = None if candidates is None else read_candidates(candidates)
    with progress_bar(watch) as watch:
        ranking = rank(
            model,
            relations=() if relation is None else relation,
            kind=kind,
            subject=subject,
            object=object,
            entity=entity,
            candidates=asked,
            threshold=threshold,
            top=top,
            unjudged=judgments is not None,
            watch=watch,
        )
    warn(*ranking.notes, *(ranking.unrated if threshold is not None else ()))
    return ranking.to_frame()


def updated(model: Model, judgments: Source | None, completeness: float | None) -> Model:
    """The model with what the user knows beyond its facts."""
    if completeness is not None:
        model = with_completeness(model, completeness)
    if judgments is not None:
        judged = read_judgments(judgments)
        warn(*diagnostics.of_names(model.facts, judged, "the judgments"))
        model = adapt(model, judged)
    return model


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
    unjudged: bool = False,
    watch: Callback = ignore,
) -> Ranking:
    """What `predict` lists, kept as ids so that millions can be counted before a few are named.

    Args:
        model: A trained model.
        relations: Rank only these relations.
        kind: As in `predict`.
        subject: As in `predict`.
        object: As in `predict`.
        entity: As in `predict`.
        candidates: As in `predict`, but a frame with exactly those column names.
        threshold: As in `predict`.
        top: As in `predict`.
        unjudged: Leave out the facts that the model knows to be judged true, as well as the false.
        watch: A function that is called with each `Progress`.

    Returns:
        A ranking. Its `to_frame()` is what `predict` returns, and its `at_threshold(p)` has the
        number `kept`, their estimated `precision` from `low` to `high`, and the `recall`.
    """
    facts = model.facts
    relations = [relations] if isinstance(relations, str) else list(relations)
    ids = relation_ids(model, relations, kind)
    is_facts = candidates is not None and "relation" in candidates
    if top is not None and top < 0:
        raise UnischemaError(f"top is {top}. Give a number of predictions, or 0 for all.")
    if top is None and (threshold is not None or is_facts):
        top = 0
    by_default = np.where(facts.is_kb | bool(relations), TOP, TOP_OF_PATTERNS)
    limits = by_default if top is None else np.full(len(by_default), min(top, 2**31))
    floors = _floors(model, ids, threshold)
    scanned = ids[floors[ids] < np.inf]
    deeper = np.where(limits, limits + _judged_counts(model), 0)

    if candidates is None and subject is not None and object is not None:
        for name in (subject, object):
            entity_id(facts, name)
        if facts.arity == 2:
            candidates = pd.DataFrame({"subject": [as_name(subject)], "object": [as_name(object)]})
    if candidates is None:
        scan = _scan(model, scanned, subject, object, entity, watch)
        ranking = _collect(model, scan, deeper, floors)
    else:
        candidates = given.matching(candidates, subject, object, entity)
        if is_facts:
            ranking = given.score_facts(model, candidates, ids)
            ids = np.unique(ranking.relations)
        else:
            pairs = given.pairs_of(model, candidates)
            ranking = _collect(
                model, scan_pairs(model, scanned, pairs, watch=watch), deeper, floors
            )
            ranking = replace(ranking, new_entities=pairs.new_entities)

    ranking = without_judged(ranking, [FALSE, TRUE] if unjudged else [FALSE], listed=is_facts)
    ranking = _with_evidence(ranking, keep=candidates is not None).top(limits)
    if threshold is not None and len(ranking):
        probabilities = diagnostics.calibration_for(model, ids).probability(
            ranking.scores, ranking.relations
        )
        ranking = ranking[probabilities >= np.float64(threshold)]
    return replace(ranking, unrated=tuple(diagnostics.why_no_probability(model, ids))).best_first()


def _judged_counts(model: Model) -> np.ndarray:
    ids = model.facts.find_relations(model.judged.get("relation", []))
    return np.bincount(ids[ids >= 0], minlength=len(model.facts.relations))


def without_judged(ranking: Ranking, gone: list[str], *, listed: bool = False) -> Ranking:
    """Without the facts that have those verdicts. Those that the user `listed` get a reason."""
    if ranking.model.judged.empty:
        return ranking
    verdicts = ranking.verdicts(ranking.model.judged)
    is_gone = np.isin(verdicts, gone)
    if listed:
        reasons = [f"it is judged {verdict}" for verdict in verdicts[is_gone]]
        ranking = given.leaving_out(ranking, ranking[is_gone].to_frame().assign(reason=reasons))
    return ranking[~is_gone]


def _with_evidence(ranking: Ranking, *, keep: bool) -> Ranking:
    """Cells that no component knows of would be listed in the order of their names."""
    model = ranking.model
    is_blank = (
        np.abs(ranking.scores - scoring.bias(model)[ranking.relations, ranking.groups])
        < NO_EVIDENCE
    )
    scores, relations = ranking.scores[~is_blank][:TOP], ranking.relations[~is_blank][:TOP]
    if len(np.unique(scores.round(4))) <= len(np.unique(relations)) < len(scores):  # all tied
        is_blank |= has_learnt_nothing(model)
    if is_blank.any() and (is_blank.all() or (keep and is_blank.sum() > 1)):  # one may be chance
        ranking = replace(ranking, notes=(*ranking.notes, knows_nothing(model, is_blank)))
    return ranking if keep or not is_blank.any() else ranking[~is_blank]


def relation_ids(model: Model, names: Sequence[str], kind: str | None) -> np.ndarray:
    facts = model.facts
    if kind not in (None, KB, TEXT):
        raise UnischemaError(f"There is no kind {kind!r}. Choose {KB} or {TEXT}.")
    ids = (
        np.unique([relation_id(facts, n) for n in names])
        if names
        else np.arange(len(facts.relations))
    )
    return ids if kind is None else ids[facts.is_kb[ids] == (kind == KB)]


def _floors(model: Model, ids: np.ndarray, threshold: float | None) -> np.ndarray:
    """For each relation, a score just short of what reaches the threshold."""
    if threshold is None:
        return np.full(len(model.facts.relations), -np.inf, np.float32)
    if not 0 <= threshold <= 1:
        raise UnischemaError(f"The threshold is {threshold}. Give a probability from 0 to 1.")
    floors = diagnostics.calibration_for(model, ids).scores_at(threshold * 0.9999)
    return np.where(np.isnan(floors), np.inf, floors).astype(np.float32)


def _scan(
    model: Model,
    ids: np.ndarray,
    subject: str | None,
    object: str | None,
    entity: str | None,
    watch: Callback,
) -> Scan:
    """The table's pairs and, from a graph, those turned round and then all the others."""
    facts = model.facts
    chosen = [
        (slots, entity_id(facts, name))
        for slots, name in ((slice(0, 1), subject), (slice(1, 2), object), (slice(None), entity))
        if name is not None
    ]
    in_graph = ids[facts.is_kb[ids] & facts.takes[ids, -1] & model.uses_graph]
    if not chosen and not len(in_graph):
        return scan_pairs(model, ids, watch=watch)
    if not chosen:
        return chain(
            scan_pairs(model, ids, watch=portion(watch, 0.0, 0.25)),
            scan_pairs(model, in_graph, turned=True, watch=portion(watch, 0.25, 0.5)),
            scan_graph(model, in_graph, portion(watch, 0.5, 1.0)),
        )

    def among(pairs: np.ndarray) -> Pairs:
        wanted = np.all([(pairs[:, slots] == known).any(axis=1) for slots, known in chosen], axis=0)
        return Pairs.of_entities(facts, pairs[wanted])

    scans = [scan_pairs(model, ids, among(facts.pairs))]
    if len(in_graph) and len(chosen) == 1:
        ((slots, known),) = chosen
        scans.append(scan_pairs(model, in_graph, among(facts.turned_pairs)))
        for place, slot in enumerate(range(2)[slots]):
            scans.append(scan_answers(model, in_graph, known, 1 - slot, loop=not place))
    return chain(*scans)


def _collect(model: Model, scan: Scan, limits: np.ndarray, floors: np.ndarray) -> Ranking:
    def pick(score: Callable[[], Block]) -> Ranking:
        block = score()
        most = int(limits[block.relations].max())
        rows, columns = best_cells(block.scores, most, floors[block.relations])
        entities, scores = block.entities(rows, columns), block.scores[rows, columns]
        return Ranking(model, entities, block.relations[rows], scores, block.groups[columns])

    kept, found = Ranking.empty(model), []
    count, room = 0, 2_000_000
    for some in in_order(pick, scan):
        found.append(some)
        count += len(some)
        if count > room:
            kept, found = kept.followed_by(found).top(limits), []
            count = len(kept)
            room = min(max(room, 2 * count), MOST_PREDICTIONS)
            if count > MOST_PREDICTIONS:
                raise UnischemaError(
                    f"That is over {MOST_PREDICTIONS:,} predictions. Name some relations, or set "
                    "a threshold or a smaller top."
                )
    return kept.followed_by(found).top(limits)
