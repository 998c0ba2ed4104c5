"""Relation extraction with universal schemas.

Names load on first use, so that `unischema --help` does not wait for pandas and numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unischema.analysis.explanation import explain as explain
    from unischema.analysis.implications import implications as implications
    from unischema.analysis.neighbours import neighbors as neighbors
    from unischema.analysis.suspects import suspects as suspects
    from unischema.api import evaluate as evaluate
    from unischema.api import predict as predict
    from unischema.api import train as train
    from unischema.errors import UnischemaError as UnischemaError
    from unischema.facts.extraction import extract as extract
    from unischema.facts.reading import read_facts as read_facts
    from unischema.facts.samples import load_sample as load_sample
    from unischema.facts.table import Facts as Facts
    from unischema.model.file import load_model as load_model
    from unischema.model.file import save_model as save_model
    from unischema.model.model import Model as Model
    from unischema.model.settings import Settings as Settings
    from unischema.training.tuning import ablation as ablation
    from unischema.training.tuning import search as search

_HOMES = {
    "Facts": "facts.table",
    "Model": "model.model",
    "Settings": "model.settings",
    "UnischemaError": "errors",
    "ablation": "training.tuning",
    "evaluate": "api",
    "explain": "analysis.explanation",
    "extract": "facts.extraction",
    "implications": "analysis.implications",
    "load_model": "model.file",
    "load_sample": "facts.samples",
    "neighbors": "analysis.neighbours",
    "predict": "api",
    "read_facts": "facts.reading",
    "save_model": "model.file",
    "search": "training.tuning",
    "suspects": "analysis.suspects",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unischema' has no attribute {name!r}")
    return getattr(import_module(f"unischema.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
