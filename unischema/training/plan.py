"""From settings and data to the list of fits that make the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model.components.bilinear import Bilinear, ComplEx
from unischema.model.components.words import pattern_words
from unischema.model.pooling import Pooling
from unischema.model.registry import COMPONENTS
from unischema.model.settings import Settings
from unischema.progress import Callback, ignore
from unischema.threads import cores
from unischema.training.optimizers import als, bilinear, bpr, nmf, softmax
from unischema.training.optimizers.learner import Learner
from unischema.training.optimizers.logistic import LogisticRegressions

_NEEDS: dict[str, tuple[Callable[[Facts], Any], str]] = {
    "text": (lambda facts: not facts.is_kb.all(), "text patterns"),
    "kb": (lambda facts: facts.is_kb.any(), "KB relations"),
    "binary": (lambda facts: facts.arity >= 2, "facts with a subject and an object"),
}
_LEAST_EFFORT, _WEIGHTS_BESIDE_TEXT = 0.25, (0.1, 0.3)
"""Of a graph component beside much text. A sparse graph gains little from more."""


@dataclass(frozen=True)
class Fit:
    """One learner's job. Fits with one name differ in their seed, and are averaged."""

    name: str
    seed: int
    weight: float
    """Its weight in the sum until held-out facts say better."""
    cost: float
    """Roughly the microseconds that it takes for each fact."""
    memory: float
    """Roughly the bytes that it needs."""
    start: Callable[[Facts, Callback], Learner]
    in_graph: bool = False
    """Whether it also scores the KB facts of pairs without text."""


def obstacle(letter: str, facts: Facts) -> str | None:
    """Why a component cannot be used on these facts, if it cannot."""
    component = COMPONENTS[letter]
    for need in component.needs:
        has, what = _NEEDS[need]
        if not has(facts):
            return f"{component.name} ({letter}) needs {what}, and these facts have none."
    return None


def resolve(settings: Settings, facts: Facts) -> Settings:
    """The settings with what they leave open chosen to suit the facts."""
    components = settings.components
    if components is None:
        suitable = "RC" if _is_all_graph(facts) else "FPWSKR" + "C" * facts.has_graph
        components = "".join(c for c in suitable if not obstacle(c, facts))
        components += "F" * bool(settings.optimizer)
    for letter in components:
        if why := obstacle(letter, facts):
            raise UnischemaError(f"{why} Leave it out, or use the default settings.")
    optimizer = settings.optimizer
    if optimizer is None and set(components) & set("NFE"):
        optimizer = "bpr+als" if "F" in components and set(components) - set("NFE") else "bpr"
    holdout = 0.1 if _is_all_graph(facts) else 0.2
    return replace(
        settings,
        components=components,
        optimizer=optimizer,
        holdout=holdout if settings.holdout is None else settings.holdout,
        threads=settings.threads or cores(),
        repeats=settings.repeats or (2 if settings.components is None and facts.is_graph else 1),
    )


def _is_all_graph(facts: Facts) -> bool:
    return facts.is_graph and not facts.has_text.any()


def graph_letters(settings: Settings, facts: Facts) -> str:
    """The components that score the KB facts of pairs without text, if any do.

    Beside text, that is left to the components for graphs and R, where there are such.
    """
    letters = settings.components or ""
    if facts.has_graph and facts.has_text.any() and (bilinear := _of_family(letters, "graph")):
        return "R" * ("R" in letters) + bilinear
    return letters if facts.is_graph else ""


def _of_family(letters: str, family: str) -> str:
    return "".join(letter for letter in letters if COMPONENTS[letter].family == family)


def plan(settings: Settings, facts: Facts) -> list[Fit]:
    """The fits for resolved settings. Each starts on `facts`, or on a part of them."""
    letters, repeats = settings.components or "", settings.repeats or 1
    words = cache(lambda: pattern_words(facts)[1])
    fits = []
    for seed in np.random.SeedSequence(settings.seed).generate_state(repeats).tolist():
        fits += _paper_fits(settings, facts, seed)
        for letter in letters:
            component = COMPONENTS[letter]
            for kind in component.parts() if component.family != "paper" else []:
                name = f"{letter} {kind.variant}".strip()
                if issubclass(kind, Pooling):
                    fits.append(_pooling_fit(name, kind, settings, facts, words, seed))
                elif issubclass(kind, Bilinear):
                    fits.append(_bilinear_fit(name, kind, settings, facts, seed))
                else:
                    start = _unwatched(LogisticRegressions, settings=settings, seed=seed)
                    fits.append(Fit(name, seed, 0.5, facts.is_kb.sum() / 2, 50 * len(facts), start))
    graph = graph_letters(settings, facts)
    return [
        replace(fit, weight=fit.weight / repeats, in_graph=fit.name[0] in graph) for fit in fits
    ]


def _paper_fits(settings: Settings, facts: Facts, seed: int) -> list[Fit]:
    """N, F and E train as one sum, as in the paper, except where F has its own optimizer."""
    joint = "".join(c for c in "NFE" if c in (settings.components or ""))
    # As many dimensions as relations could copy the matrix, and would infer nothing.
    dim = settings.dim or int(np.clip(min(facts.matrix.shape) // 3, 2, 100))
    latent, fits = 4.0 * sum(facts.matrix.shape), []
    both = settings.optimizer == "bpr+als"
    if both or settings.optimizer == "als":
        # Beside BPR's fine view, a coarse one is worth more than a second fine one.
        coarse = max(2, dim // 2) if both else dim
        start = _unwatched(als.Als, settings=settings, dim=coarse, seed=seed)
        cost = (settings.epochs or als.EPOCHS) * coarse / 130
        fits.append(Fit("F by ALS", seed, 2.0 if both else 3.0, cost, 2 * latent * coarse, start))
    if settings.optimizer == "nmf":
        topics = settings.dim or min(dim, 40)
        start = _unwatched(nmf.Nmf, settings=settings, dim=topics, seed=seed)
        cost = (settings.epochs or nmf.EPOCHS) * topics / 150
        fits.append(Fit("F by NMF", seed, 3.0, cost, latent * topics, start))
    if settings.optimizer in ("als", "nmf"):
        joint = joint.replace("F", "")
    if joint:
        partitions = bpr.partitions_for(facts, joint, settings.threads or 1)
        memory = 40.0 * len(facts) + latent * dim * ("F" in joint)
        if "E" in joint:
            memory += (
                4.0
                * dim
                * (len(facts.entities) * (partitions + 1) + len(facts.relations) * facts.arity)
            )
        if "N" in joint:
            shared = float((np.diff(facts.matrix.indptr).astype(float) ** 2).sum())
            memory += 40 * min(shared, len(facts.relations) ** 2)
        epochs = settings.epochs or bpr.epochs_for(facts, alone=not both)
        settings = replace(settings, epochs=epochs)
        start = _unwatched(bpr.Bpr, settings=settings, letters=joint, dim=dim, seed=seed)
        name = "F by BPR" if both and joint == "F" else joint
        fits.append(Fit(name, seed, 0.5, epochs * 0.1 * len(joint), memory, start))
    return fits


def _pooling_fit(
    name: str, kind: type[Pooling], settings: Settings, facts: Facts, words: Any, seed: int
) -> Fit:
    prepared: dict[str, Any] = {}
    epochs = settings.epochs or softmax.epochs_for(facts, kind)
    settings = replace(settings, epochs=epochs)  # the same schedule with facts hidden

    def start(training: Facts, watch: Callback = ignore) -> Learner:
        if not (prepared and kind.by_name):  # hiding facts leaves the names as they are
            prepared.update(kind.prepare(training, settings, watch), rows=None, vectors=None)
        return softmax.Softmax(training, settings, kind(**prepared), words(), seed)

    slots, dim = facts.arity if kind.per_slot else 1, settings.dim or kind.dim
    cost = epochs * slots * (0.5 + dim / 100)
    inputs = 12 * slots * len(facts.relations) + kind.most_inputs(facts)
    return Fit(name, seed, kind.weight, cost, 4.0 * dim * inputs + 30 * len(facts), start)


def _bilinear_fit(
    name: str, kind: type[Bilinear], settings: Settings, facts: Facts, seed: int
) -> Fit:
    # Where other components read the text, this one learns from the KB alone, with an effort and
    # a weight that grow with the share of the facts that need it.
    letters = settings.components or ""
    is_beside_text = graph_letters(settings, facts) not in ("", letters)
    relations = np.flatnonzero(facts.is_kb | (not is_beside_text))
    share, size = facts.graph_share if is_beside_text else 1.0, facts.support[relations].sum()
    effort, n = max(_LEAST_EFFORT, share**2), len(facts.entities)
    most = min(kind.dim, int(Bilinear.dim * effort))
    dim = settings.dim or min(most, 128 if n > 100_000 else 32 * int(np.sqrt(n) / 2.8 + 1))
    dim += dim % 2 if kind is ComplEx else 0
    width = kind.for_relation(*np.zeros((2, 1, dim), np.float32)).shape[1]
    memory = 8.0 * (len(facts.entities) * dim + (len(facts.relations) + 5_000) * width)
    epochs = settings.epochs or bilinear.epochs_for(size / effort)
    settings, cost = replace(settings, epochs=epochs), epochs * width / 30 * size / len(facts)
    options = {"settings": settings, "kind": kind, "dim": dim, "relations": relations, "seed": seed}
    weight = float(np.interp(share, (0, 1), _WEIGHTS_BESIDE_TEXT)) if is_beside_text else 1.0
    start = _unwatched(bilinear.BilinearLearner, **options)
    return Fit(name, seed, weight, cost, memory + 50 * len(facts), start)


def _unwatched(
    learner: Callable[..., Learner], **options: Any
) -> Callable[[Facts, Callback], Learner]:
    start = partial(learner, **options)
    return lambda facts, watch: start(facts)
