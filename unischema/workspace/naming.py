"""The names of data sets and runs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from unischema.errors import UnischemaError
from unischema.facts.reading import clean_name
from unischema.model.model import Model
from unischema.model.registry import components_in, in_words
from unischema.model.settings import PRESETS, Settings
from unischema.training.defaults import resolve

NAME_LENGTH = 80


def run_name(settings: Settings) -> str:
    """A preset's title, or else the components in words.

    >>> run_name(Settings(components="NF")), run_name(Settings(components="FPWS"))
    ('Neighbourhood and latent features', 'Latent + pooled + words + spelling')
    """
    for preset in PRESETS.values():
        if preset.settings == settings:
            return preset.title
    if not (letters := settings.components):
        return "Recommended, adjusted"
    # The titles of many components would not fit in a list of runs.
    words = (
        in_words(letters)
        if len(letters) < 3
        else " + ".join(c.name for c in components_in(letters))
    )
    return words[0].upper() + words[1:]


def model_name(model: Model) -> str:
    """`run_name` for a trained model, whose open settings have been filled in."""
    for preset in PRESETS.values():
        with suppress(UnischemaError):  # it does not suit these facts
            asked = replace(preset.settings, threads=model.settings.threads)
            if resolve(asked, model.facts) == model.settings:
                return preset.title
    return run_name(model.settings)


def free_name(wanted: str, others: Iterable[tuple[str]]) -> str:
    """The name, numbered if one of the `others`, which are rows of a query, has it."""
    if not (name := clean_name(wanted)[:NAME_LENGTH]):
        raise UnischemaError("The name is empty. Type a name.")
    taken = {other for (other,) in others}
    choices = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 2))]
    return next(choice for choice in choices if choice not in taken)
