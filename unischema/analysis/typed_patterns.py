"""Patterns as people type them, read as the same words would be in a text."""

import pandas as pd

from unischema.analysis.catalogue import exact_names
from unischema.facts.extraction.new_text import patterns_of_phrases
from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.model import Model
from unischema.model.registry import components_in

_SUMMARIZED = 5


def as_extracted(facts: Facts, typed: pd.Index) -> pd.Index:
    """The relations that these stand for: by name, by label, or as a sentence would give them."""
    codes, distinct = typed.factorize()
    names = exact_names(facts, pd.Index(distinct, dtype="str")).to_numpy(object, copy=True)
    is_new = facts.find_relations(names) < 0
    if is_new.any():
        names[is_new] = patterns_of_phrases(names[is_new].tolist(), facts)
    return pd.Index(names[codes], dtype="str")


def summary(model: Model, patterns: pd.Series) -> list[str]:
    """What the model makes of the first few typed patterns that it does not have as they are."""
    typed = pd.Index(patterns[patterns != ""].dropna().unique(), dtype="str")
    new = typed[model.facts.find_relations(typed) < 0]
    more = len(new) - _SUMMARIZED
    return matches(model, new[:_SUMMARIZED]) + [f"And so on, for {more:,} more."] * (more > 0)


def matches(model: Model, typed: pd.Index) -> list[str]:
    """A sentence for each typed pattern, on what the model makes of it."""
    facts, lines = model.facts, []
    for text, name in zip(typed, as_extracted(facts, typed), strict=True):
        (at,) = facts.find_relations([name])
        read_by = [words for part in model.parts if (words := part.known_words(name)) is not None]
        if at >= 0:
            read = "is" if label(name) == text else f"is read as “{label(name)}”, which is"
            pairs = f"{facts.support[at]:,} pair{'s' * (int(facts.support[at]) != 1)}"
            lines.append(f"“{text}” {read} observed for {pairs}.")
        elif any(read_by):
            lines.append(f"“{text}” is new, and counts through {', '.join(read_by[0])}.")
        elif any(c.needs_encoder for c in components_in(model.settings.components)):
            lines.append(f"“{text}” is new, and counts through its meaning.")
        else:
            cause = "knows none of its words" if read_by else "does not read words (W)"
            lines.append(f"“{text}” is new, and the model {cause}, so it tells little or nothing.")
    return lines
