"""The relations that a new sentence or paragraph suggests, without retraining."""

import pandas as pd

from unischema.analysis.evidence import with_evidence
from unischema.analysis.predictions import rank
from unischema.errors import UnischemaError
from unischema.facts.extraction import patterns_in
from unischema.facts.table import KB, Facts
from unischema.model.model import Model

MOST_CHARACTERS = 100_000


def suggest(model: Model, text: str, *, top: int = 20, spacy: str | None = None) -> pd.DataFrame:
    """The unobserved facts that a sentence or a paragraph suggests, without retraining.

    Args:
        model: A trained model. It finds the entities that it knows.
        text: Up to 100,000 characters.
        top: How many facts to list, or 0 for all.
        spacy: The spaCy pipeline that the model's patterns were extracted with, if any.

    Returns:
        The columns of `predict` and of `with_evidence`, best first. The facts are of KB relations,
        if the model has any.
    """
    candidates = candidates_in(text, model.facts, spacy)
    ranking = rank(model, kind=KB if model.facts.is_kb.any() else None, candidates=candidates)
    return with_evidence(model, ranking[: top or None].to_frame(), candidates)


def candidates_in(text: str, facts: Facts, spacy: str | None = None) -> pd.DataFrame:
    """The pairs in `text` as `rank` takes them: each with a `pattern`, and the evidence columns."""
    if len(text) > MOST_CHARACTERS:
        raise UnischemaError(
            f"The text has over {MOST_CHARACTERS:,} characters. Give a few paragraphs, or extract "
            "facts from it as a document."
        )
    found = patterns_in(text, facts, spacy)
    if found.empty:
        raise UnischemaError(
            "No sentence mentions two entities that the model knows. Spell their names as its "
            "facts do, or give them as a new pair."
        )
    return found.drop(columns="kind").rename(columns={"relation": "pattern"})
