"""The model file: names, facts, settings and parameters, with a format version."""

from dataclasses import fields
from pathlib import Path
from typing import IO, Any

from unischema import archive
from unischema.archive import Stored
from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.model.model import Model
from unischema.model.registry import part_class
from unischema.model.settings import Settings
from unischema.model.validation import Validation

FORMAT_VERSION = 1


def save_model(model: Model, path: str | Path) -> None:
    """Write the model atomically: an earlier file at `path` stays whole if this fails."""
    content = {
        "facts": model.facts.to_stored(),
        "settings": _fields(model.settings),
        "parts": {
            str(i): {"class": type(part).__name__, "fields": _fields(part)}
            for i, part in enumerate(model.parts)
        },
        "calibration": _fields(model.calibration),
        "validation": _fields(model.validation),
        "history": model.history,
        "judged": model.judged,
    }
    archive.write(Path(path), "model", FORMAT_VERSION, content)


def load_model(source: str | Path | IO[bytes]) -> Model:
    """Open a model file. It runs no code; a damaged or newer file raises `UnischemaError`."""
    file = Path(source) if isinstance(source, str) else source
    return archive.read(file, "model", FORMAT_VERSION, _build)


def _fields(value: Any) -> Stored | None:
    return None if value is None else {f.name: getattr(value, f.name) for f in fields(value)}


def _build(stored: Stored) -> Model:
    model = Model(
        facts=Facts.from_stored(stored["facts"]),
        settings=Settings(**stored["settings"]),
        parts=tuple(part_class(p["class"])(**p["fields"]) for p in stored["parts"].values()),
        calibration=stored["calibration"] and Calibration(**stored["calibration"]),
        validation=stored["validation"] and Validation(**stored["validation"]),
        history=stored["history"],
        judged=stored["judged"],
    )
    sizes = {part.rows.shape[0] for part in model.parts}
    if model.calibration:
        sizes |= {len(values) for values in vars(model.calibration).values()}
    if sizes != {len(model.facts.relations)}:
        raise ValueError("the parameters do not fit the facts")
    return model
