"""The model file: names, facts, settings and parameters, with a format version."""

from dataclasses import fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from unischema import archive
from unischema.archive import Stored
from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.model.coverage import GROUPS, USUAL
from unischema.model.model import Model
from unischema.model.registry import part_class
from unischema.model.settings import Settings
from unischema.model.validation import Validation

FORMAT_VERSION = 2
_FORMAT_1 = (
    "This model gives scores but no probabilities, because it was saved by release 0.1.0, whose "
    "probabilities were wrong. Train it again to get them."
)


def save_model(model: Model, path: str | Path) -> None:
    """Write a model file, with the facts that the model learnt from.

    Args:
        model: A trained model.
        path: Where to write. An earlier model there is replaced once the new one is whole, and any
            other kind of file is refused.
    """
    check_destination(Path(path))
    content = {
        "facts": model.facts.to_stored(),
        "settings": _fields(model.settings),
        "parts": {
            str(i): {"class": type(part).__name__, "fields": _fields(part)}
            for i, part in enumerate(model.parts)
        },
        "graph_weights": model.graph_weights,
        "calibration": _fields(model.calibration),
        "uncorrected": _fields(model.uncorrected),
        "why_uncalibrated": model.why_uncalibrated,
        "validation": _fields(model.validation),
        "history": model.history,
        "judged": model.judged,
    }
    archive.write(Path(path), "model", FORMAT_VERSION, content)


def check_destination(path: Path) -> None:
    """A model may take the place of an earlier model, and of no other kind of file."""
    archive.check_writable(path)
    if path.is_file() and path.stat().st_size and archive.kind_of(path) != "model":
        raise UnischemaError(f"{path} exists and is not a model. Choose another name.")


def load_model(source: str | Path | IO[bytes]) -> Model:
    """Open a model file. This runs no code from the file.

    Args:
        source: Its path, or a binary stream.

    Returns:
        A `Model`.
    """
    file = Path(source) if isinstance(source, str) else source
    return archive.read(file, "model", FORMAT_VERSION, _build)


def _fields(value: Any) -> Stored | None:
    return None if value is None else {f.name: getattr(value, f.name) for f in fields(value)}


def _build(stored: Stored) -> Model:
    facts = Facts.from_stored(stored["facts"])
    if "graph_weights" not in stored:
        stored = _from_format_1(stored, facts)
    calibrations = {
        name: stored[name] and Calibration(**stored[name])
        for name in ("calibration", "uncorrected")
    }
    model = Model(
        facts=facts,
        settings=Settings(**stored["settings"]),
        parts=tuple(part_class(p["class"])(**p["fields"]) for p in stored["parts"].values()),
        graph_weights=stored["graph_weights"],
        why_uncalibrated=stored["why_uncalibrated"],
        validation=stored["validation"] and Validation(**stored["validation"]),
        history=stored["history"],
        judged=stored["judged"],
        **calibrations,
    )
    sizes = {part.rows.shape[0] for part in model.parts}
    for calibration in filter(None, calibrations.values()):
        sizes |= {len(calibration.offset), len(calibration.missing)}
        sizes.add(calibration.group_bias.size / len(GROUPS))
    if sizes != {len(facts.relations)}:
        raise ValueError("the parameters do not fit the facts")
    return model


def _from_format_1(stored: Stored, facts: Facts) -> Stored:
    """Scores stay as they were. The probabilities cannot be corrected without the training."""
    was_graph = facts.arity == 2 and facts.support[~facts.is_kb].sum() < 0.05 * len(facts)
    if validation := stored["validation"]:
        table, ranking = validation["per_relation"], validation["ranking"]
        kinds = facts.kinds[facts.find_relations(ranking["relation"])]
        validation = validation | {
            "per_relation": table.assign(chance=np.nan),
            "ranking": ranking.assign(probability=np.nan, kind=kinds),
            "chance_ranks": {},
        }
    judged = stored["judged"]
    return {
        **stored,
        "graph_weights": np.ones(len(stored["parts"]), np.float32) if was_graph else None,
        "calibration": None,
        "uncorrected": None,
        "why_uncalibrated": _FORMAT_1,
        "validation": validation,
        "judged": judged.assign(drawn="", score=np.nan, group=USUAL) if len(judged) else judged,
    }
