"""The numbers behind each step's picture, as JSON that all visitors share."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from unischema.lesson import combinations, decisions, direction, family, likelihood
from unischema.lesson.classroom import Cell, Classroom
from unischema.lesson.single_update import clearest_update, single_update
from unischema.lesson.trace import INFERRED, Lesson, Trace, record
from unischema.ui.learn.address import Address
from unischema.workspace.memo import Memo

Scene = dict[str, Any]

_SCENES = Memo(each=500, budget=40_000_000)


def scene_for(address: Address) -> str:
    """A step's numbers. The cache key has only what the step depends on, so most requests hit."""
    lesson, values = address.lesson, address.values
    flat = replace(lesson, dim=2)
    recipes: dict[str, tuple[Any, ...]] = {
        "1": (_matrix, Lesson(edits=lesson.edits)),
        "2": (_filling, lesson),
        "3": (_filling, flat),
        "4": (_single_update, flat, int(values["draw"]), address.cell),
        "4b": (_likelihood, lesson, values["negatives"]),
        "5": (_components, lesson, values["components"]),
        "6": (_direction, flat),
        "7": (_decisions, lesson.seed),
        "8": (_family, replace(lesson, epochs=family.EPOCHS)),
    }
    recipe = recipes[values["step"]]
    return _SCENES.get(None, recipe, lambda: _as_json(*recipe))


def _as_json(make: Callable[..., Scene], *arguments: Any) -> str:
    def plain(array: np.ndarray) -> Any:
        if array.dtype.kind == "f":
            return array.astype(float).round(3).tolist()
        return array.astype(int).tolist()

    return json.dumps(make(*arguments), default=plain, separators=(",", ":"), allow_nan=False)


def _classroom(classroom: Classroom) -> Scene:
    return {
        "pairs": classroom.pairs.names().to_numpy().tolist(),
        "relations": classroom.relations,
        "isKb": classroom.is_kb,
        "observed": classroom.observed,
        "true": classroom.true,
        "inferredFrom": INFERRED,
    }


def _trace(trace: Trace) -> Scene:
    return {"epochs": trace.epochs, "scores": trace.scores, "scaledScores": trace.scaled_scores}


def _matrix(lesson: Lesson) -> Scene:
    """The sample's sentences, and a KB row of the first one's pair."""
    classroom = lesson.classroom
    rows, columns = classroom.rows.tolist(), classroom.columns.tolist()
    sources: list[Scene] = [
        {"cell": (rows.index(pair), columns.index(relation)), "sentence": sentence}
        for pair, relation, sentence, *_ in classroom.facts.evidence.itertuples(index=False)
    ]
    row = sources[0]["cell"][0]
    sources.append({"cell": (row, int(np.argmax(classroom.true[row] & classroom.is_kb)))})
    return _classroom(classroom) | {"sources": sources}


def _filling(lesson: Lesson) -> Scene:
    trace = record(lesson.classroom, lesson.learner())
    vectors = {"a": trace.relation_vectors, "v": trace.pair_vectors}
    return _classroom(trace.classroom) | _trace(trace) | vectors | {"losses": trace.losses}


def _single_update(lesson: Lesson, draw: int, fact: Cell | None) -> Scene:
    step = single_update(lesson, draw, fact) if draw or fact else clearest_update(lesson)
    return _classroom(lesson.classroom) | vars(step) | {"scores": step.scores, "pull": step.pull}


def _likelihood(lesson: Lesson, negatives: str) -> Scene:
    trace = likelihood.likelihood_trace(lesson, None if negatives == "bpr" else int(negatives))
    called = likelihood.called_true(trace).sum(axis=(1, 2))
    return _classroom(trace.classroom) | {
        "epochs": trace.epochs,
        "scores": trace.scores,
        "called": called,
    }


def _components(lesson: Lesson, letters: str) -> Scene:
    classroom = lesson.classroom
    trained = {
        some: combinations.combination(lesson, some) for some in {*combinations.CASES, letters}
    }
    cells = [classroom.cell(*case) for case in combinations.CASES.values()]
    chosen = trained[letters]
    reasons = [
        combinations.reason(
            classroom, case, [x for x in combinations.CASES if trained[x].trace.finds(cell)]
        )
        for case, cell in zip(combinations.CASES, cells, strict=True)
    ]
    return _classroom(classroom) | {
        "scores": chosen.trace.scores[-1],
        "scaledScores": chosen.trace.scaled_scores[-1],
        "shares": chosen.shares,
        "cases": cells,
        "reasons": reasons,
        "finds": {some: list(map(one.trace.finds, cells)) for some, one in trained.items()},
    }


def _direction(lesson: Lesson) -> Scene:
    classroom = lesson.classroom
    similarities = direction.similarities(classroom)
    # The clusters change only where the slider passes a similarity.
    levels = np.unique(similarities)
    return _classroom(classroom) | {
        "chances": direction.chances(lesson),
        "similarities": similarities,
        "levels": np.r_[levels, 2.0],
        "filled": [direction.filled_by_synonyms(classroom, least) for least in (*levels, 2.0)],
        "premise": classroom.relations.index(direction.PREMISE),
        "conclusion": classroom.relations.index(direction.CONCLUSION),
    }


def _decisions(seed: int) -> Scene:
    return {
        name: {
            "precisionRecall": {
                key: column.to_numpy() for key, column in some.precision_recall().items()
            },
            "reliability": some.reliability().to_numpy(),
            "true": some.true.sum(),
        }
        for name, some in decisions.estimates(seed).items()
    }


def _family(lesson: Lesson) -> Scene:
    classroom, members = lesson.classroom, {}
    for member, trace in family.family_traces(lesson).items():
        members[member] = _trace(trace) | {
            "map": np.array([classroom.map_of_gaps(scores) for scores in trace.scores]),
            "a": trace.relation_vectors,
            "v": trace.pair_vectors,
        }
    return _classroom(classroom) | {"members": members, "epochs": trace.epochs}
