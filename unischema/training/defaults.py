"""The settings that the user leaves open, chosen to suit the facts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.registry import COMPONENTS, FOR_GRAPHS, FOR_TEXT, components_in, letters_of
from unischema.model.settings import Settings
from unischema.threads import cores

_NEEDS: dict[str, tuple[Callable[[Facts], Any], str]] = {
    "text": (lambda facts: not facts.is_kb.all(), "text patterns"),
    "kb": (lambda facts: facts.is_kb.any(), "KB relations"),
    "binary": (lambda facts: facts.arity >= 2, "facts with a subject and an object"),
}
_HOLDOUT, _HOLDOUT_OF_GRAPHS = 0.2, 0.1
"""A graph's hidden fact is asked for twice, as subject and as object, so half as many do."""


def obstacle(letter: str, facts: Facts) -> str | None:
    """Why a component cannot be used on these facts, if it cannot."""
    component = COMPONENTS[letter]
    for need in component.needs:
        has, what = _NEEDS[need]
        if not has(facts):
            return f"{component.title} ({letter}) needs {what}, and these facts have none."
    return None


def usable(letters: str, facts: Facts) -> str:
    return "".join(letter for letter in letters if not obstacle(letter, facts))


def resolve(settings: Settings, facts: Facts) -> Settings:
    """The settings with components, optimizer, hold-out, threads and repeats filled in."""
    is_all_graph = facts.is_graph and not facts.has_text.any()
    letters = settings.components
    if letters is None:
        letters = usable(FOR_TEXT * (not is_all_graph) + FOR_GRAPHS * facts.has_graph, facts)
        letters += "F" * bool(settings.optimizer)  # the one that every optimizer fits
    for letter in letters:
        if why := obstacle(letter, facts):
            raise UnischemaError(f"{why} Leave it out, or use the default settings.")
    holdout = _HOLDOUT_OF_GRAPHS if is_all_graph else _HOLDOUT
    return replace(
        settings,
        components=letters_of(components_in(letters)),
        optimizer=settings.optimizer or _optimizer_for(letters),
        holdout=holdout if settings.holdout is None else settings.holdout,
        threads=settings.threads or cores(),
        repeats=settings.repeats or (2 if settings.components is None and facts.is_graph else 1),
    )


def _optimizer_for(letters: str) -> str | None:
    """The paper's components alone keep the paper's optimizer."""
    components = components_in(letters)
    possible = {optimizer for c in components for optimizer in c.optimizers}
    if "bpr+als" in possible and any(c.family != "paper" for c in components):
        return "bpr+als"
    return "bpr" if possible else None


def graph_letters(settings: Settings, facts: Facts) -> str:
    """The components that score the KB facts of pairs without text, if any do.

    Beside text, a model that has a component for graphs leaves this to those that suit it.
    """
    components = components_in(settings.components)
    if facts.has_graph and facts.has_text.any() and any(c.family == "graph" for c in components):
        return letters_of([c for c in components if c.scores_graph])
    return letters_of(components) if facts.is_graph else ""
