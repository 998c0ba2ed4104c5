"""The numbers behind each step's picture, as JSON that all visitors share."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from unischema.lesson import components, decisions, direction, family, likelihood
from unischema.lesson.classroom import Cell, Classroom
from unischema.lesson.film import INFERRED, Film, Lesson, record
from unischema.lesson.one_step import clearest_step, one_step
from unischema.ui.learn.address import Address
from unischema.workspace.memo import Memo

Scene = dict[str, Any]

_SCENES = Memo(each=500, budget=40_000_000)


def scene_for(address: Address) -> str:
    """Each scene is keyed by no more than it depends on, so most requests find it made."""
    lesson, values = address.lesson, address.values
    flat = replace(lesson, dim=2)
    recipes: dict[str, tuple[Any, ...]] = {
        "1": (_matrix, Lesson(edits=lesson.edits)),
        "2": (_filling, lesson),
        "3": (_filling, flat),
        "4": (_one_step, flat, int(values["draw"]), address.cell),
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


def _room(room: Classroom) -> Scene:
    return {
        "pairs": room.pairs.names().to_numpy().tolist(),
        "relations": room.relations,
        "isKb": room.is_kb,
        "observed": room.observed,
        "true": room.true,
        "inferredFrom": INFERRED,
    }


def _film(film: Film) -> Scene:
    return {"epochs": film.epochs, "scores": film.scores, "standing": film.standing}


def _matrix(lesson: Lesson) -> Scene:
    """The sample's sentences, and a KB row of the first one's pair."""
    room = lesson.room
    rows, columns = room.rows.tolist(), room.columns.tolist()
    sources: list[Scene] = [
        {"cell": (rows.index(pair), columns.index(relation)), "sentence": sentence}
        for pair, relation, sentence, *_ in room.facts.evidence.itertuples(index=False)
    ]
    row = sources[0]["cell"][0]
    sources.append({"cell": (row, int(np.argmax(room.true[row] & room.is_kb)))})
    return _room(room) | {"sources": sources}


def _filling(lesson: Lesson) -> Scene:
    film = record(lesson.room, lesson.learner())
    vectors = {"a": film.relation_vectors, "v": film.pair_vectors}
    return _room(film.room) | _film(film) | vectors | {"losses": film.losses}


def _one_step(lesson: Lesson, draw: int, fact: Cell | None) -> Scene:
    step = one_step(lesson, draw, fact) if draw or fact else clearest_step(lesson)
    return _room(lesson.room) | vars(step) | {"scores": step.scores, "pull": step.pull}


def _likelihood(lesson: Lesson, negatives: str) -> Scene:
    film = likelihood.likelihood_film(lesson, None if negatives == "bpr" else int(negatives))
    called = likelihood.called_true(film).sum(axis=(1, 2))
    return _room(film.room) | {"epochs": film.epochs, "scores": film.scores, "called": called}


def _components(lesson: Lesson, letters: str) -> Scene:
    room = lesson.room
    trained = {some: components.combination(lesson, some) for some in {*components.CASES, letters}}
    cells = [room.cell(*case) for case in components.CASES.values()]
    chosen = trained[letters]
    reasons = [
        components.reason(room, case, [x for x in components.CASES if trained[x].film.finds(cell)])
        for case, cell in zip(components.CASES, cells, strict=True)
    ]
    return _room(room) | {
        "scores": chosen.film.scores[-1],
        "standing": chosen.film.standing[-1],
        "shares": chosen.shares,
        "cases": cells,
        "reasons": reasons,
        "finds": {some: list(map(one.film.finds, cells)) for some, one in trained.items()},
    }


def _direction(lesson: Lesson) -> Scene:
    room = lesson.room
    similarities = direction.similarities(room)
    # The clusters change only where the slider passes a similarity.
    levels = np.unique(similarities)
    return _room(room) | {
        "chances": direction.chances(lesson),
        "similarities": similarities,
        "levels": np.r_[levels, 2.0],
        "filled": [direction.filled_by_synonyms(room, least) for least in (*levels, 2.0)],
        "premise": room.relations.index(direction.PREMISE),
        "conclusion": room.relations.index(direction.CONCLUSION),
    }


def _decisions(seed: int) -> Scene:
    return {
        name: {
            "trade": {key: column.to_numpy() for key, column in some.trade().items()},
            "reliability": some.reliability().to_numpy(),
            "true": some.true.sum(),
        }
        for name, some in decisions.beliefs(seed).items()
    }


def _family(lesson: Lesson) -> Scene:
    room, members = lesson.room, {}
    for member, film in family.family_films(lesson).items():
        members[member] = _film(film) | {
            "map": np.array([room.map_of_gaps(scores) for scores in film.scores]),
            "a": film.relation_vectors,
            "v": film.pair_vectors,
        }
    return _room(room) | {"members": members, "epochs": film.epochs}
