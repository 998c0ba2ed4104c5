"""A trained model, as users hold it. `scoring` computes its scores."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import unischema
from unischema.display import as_html
from unischema.facts.table import Facts
from unischema.model.calibration import Calibration
from unischema.model.part import Part
from unischema.model.registry import in_words
from unischema.model.settings import Settings
from unischema.model.validation import Figure, Validation


class _Method:
    """A function of the package as a method. It is looked up late, as it imports this module."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, model: object, owner: type) -> Any:
        return getattr(unischema, self.name).__get__(model, owner)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` returns.

    The functions `predict`, `neighbors`, `explain`, `implications`, `vectors` and `evaluate` are
    also its methods, and so is `save_model`, as `save`.

    Attributes:
        facts: All that it learnt from.
        settings: Those that it was trained with, including what was chosen to suit the facts.
        validation: How it did on held-out facts, or None. Its `summary()` gives the figures.
        history: `curve epoch loss held_out_map` for each fit, as the Train page draws them.
    """

    facts: Facts
    settings: Settings
    parts: tuple[Part, ...]
    """A component may have several: one for each seed or optimizer."""
    graph_weights: np.ndarray | None = None
    """(parts,) what multiplies each part for the KB facts of a pair without text.

    None if the model predicts only for the pairs of its table.
    """
    calibration: Calibration | None = None
    uncorrected: Calibration | None = None
    """The calibration before any judgment corrected it."""
    why_uncalibrated: str = ""
    """A sentence, if there is no calibration."""
    validation: Validation | None = None
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    judged: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`subject relation object label drawn score group`: the judgments that it learnt from.

    `score` is what the fact got before its judgment was learnt, or NaN if that is not known.
    """

    if TYPE_CHECKING:
        predict = unischema.predict
        neighbors = unischema.neighbors
        explain = unischema.explain
        implications = unischema.implications
        vectors = unischema.vectors
        evaluate = unischema.evaluate
        save = unischema.save_model
    else:
        predict, neighbors, explain = map(_Method, ("predict", "neighbors", "explain"))
        implications, vectors = map(_Method, ("implications", "vectors"))
        evaluate, save = map(_Method, ("evaluate", "save_model"))

    @property
    def uses_graph(self) -> bool:
        """Whether it also predicts facts about pairs that its facts never mention."""
        return self.graph_weights is not None

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        figures = self.validation.figures() if self.validation else []
        table = pd.DataFrame(figures, columns=Figure._fields).rename(columns={"kind": "held out"})
        return as_html(self._headline(), table, self.why_uncalibrated)

    def _headline(self) -> str:
        components = in_words(self.settings.components or "")
        return f"Model of {components}, trained on {len(self.facts):,} facts"
