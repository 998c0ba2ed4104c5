"""The arguments that `train`, `search`, `ablation` and `suspects` share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from unischema.errors import UnischemaError, warn
from unischema.facts.reading import Columns, Source, as_facts, read_attributes, read_judgments
from unischema.facts.table import Facts
from unischema.model import diagnostics
from unischema.model.registry import components_in
from unischema.model.settings import Settings, settings_for
from unischema.training.feedback.adaptation import decided, with_judgments

FactSources = Facts | Source | Sequence[Source]


class Inputs(NamedTuple):
    facts: Facts
    settings: Settings
    judgments: pd.DataFrame | None

    def judged_facts(self) -> Facts:
        """The facts with those judged true, and without those judged false."""
        if self.judgments is None or not len(verdicts := decided(self.judgments, self.facts)):
            return self.facts
        return with_judgments(self.facts, verdicts)[0]


def read_inputs(
    facts: FactSources,
    settings: Settings | str | None,
    *,
    preset: Settings | str | None = None,
    columns: Columns = None,
    attributes: Source | None = None,
    judgments: Source | None = None,
    **changes: Any,
) -> Inputs:
    """`train` documents the arguments. Whatever is quick to check comes before the facts."""
    if settings is not None and preset is not None:
        raise UnischemaError("Both settings and a preset are given. Leave one out.")
    chosen = settings_for(settings or preset or "default", **changes)
    if attributes is not None and not any(
        component.reads_attributes for component in components_in(chosen.components)
    ):
        raise UnischemaError(
            "Only the factorization machine reads attributes. Add Q to the components, or choose "
            "the preset 'machine'."
        )
    judged = None if judgments is None else read_judgments(judgments)
    table = as_facts(facts, columns)
    if attributes is not None:
        table = table.with_attributes(read_attributes(attributes))
    if judged is not None:
        warn(*diagnostics.of_names(table, judged, "the judgments"))
    return Inputs(table, chosen, judged)
