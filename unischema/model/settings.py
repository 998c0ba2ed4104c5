"""What to train and how. Pages and `--help` are built from these declarations."""

import math
import numbers
import re
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from unischema.errors import UnischemaError
from unischema.model.registry import (
    COMPONENTS,
    FOR_TEXT,
    Component,
    components_in,
    letters_of,
)

OPTIMIZERS = {
    "bpr": "Bayesian Personalized Ranking, as in the paper",
    "als": "Weighted alternating least squares for F",
    "bpr+als": "F fitted both ways, ALS with half the dimensions, and added",
    "logistic": "Pointwise logistic loss with sampled negatives",
    "nmf": "Non-negative factors for F, which read as topics",
}
_OTHER_METHODS = {
    **dict.fromkeys(("mf", "pmf", "svd"), "the component 'latent'"),
    **dict.fromkeys(("wmf", "wrmf"), "the optimizer 'als'"),
    "bprmf": "the optimizer 'bpr'",
    "fm": "the component 'machine'",
}
"""What the literature's abbreviations are called here."""
MACHINE_FEATURES = ("pair", "entities", "patterns", "context")


def _setting(default: Any, title: str, help: str, kind: type, **limits: Any) -> Any:
    return field(default=default, metadata={"title": title, "help": help, "type": kind} | limits)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to train and how. A setting that is `None` is chosen to suit the facts.

    >>> Settings(components="latent, neighbourhood").components
    'NF'
    """

    components: str | None = _setting(
        None,
        "Components",
        "What to add up, by name (neighbourhood,latent) or letter (NF).",
        str,
    )
    optimizer: str | None = _setting(
        None, "Optimizer", "How N, F and E are fitted.", str, choices=tuple(OPTIMIZERS)
    )
    dim: int | None = _setting(
        None, "Dimensions", "The length of each vector.", int, low=0, high=2048
    )
    epochs: int | None = _setting(
        None,
        "Epochs",
        "Passes over the facts. By default, training stops when held-out facts stop improving.",
        int,
        low=1,
        high=1_000_000,
    )
    holdout: float | None = _setting(
        None,
        "Held-out share",
        "The share that validates and calibrates. 0 fits once, with no probabilities.",
        float,
        low=0.0,
        high=0.5,
    )
    completeness: float | None = _setting(
        None,
        "Completeness",
        "The share of true facts that the KB records. By default, held-out facts estimate it.",
        float,
        low=0.001,
        high=1.0,
    )
    seed: int = _setting(
        0, "Seed", "The same seed and threads give the same model.", int, low=0, high=2**32 - 1
    )
    threads: int | None = _setting(
        None, "Threads", "By default, every core that the process may use.", int, low=1, high=256
    )
    repeats: int | None = _setting(
        None, "Repeats", "Fits with different seeds to average.", int, low=1, high=16
    )
    step_size: float | None = _setting(
        None,
        "Step size",
        "The first step of BPR; it falls to zero. By default 0.3, or 0.1 with E.",
        float,
        low=1e-6,
        high=100.0,
    )
    penalty: float = _setting(
        0.02, "Penalty on vectors", "BPR's L2 penalty on F and E.", float, low=0.0, high=10.0
    )
    link_penalty: float = _setting(
        0.1, "Penalty on N", "BPR's L2 penalty on N's weights.", float, low=0.0, high=10.0
    )
    negatives: int = _setting(
        1, "Negatives", "Sampled negatives per fact, for the logistic loss.", int, low=1, high=100
    )
    confidence: float = _setting(
        100.0,
        "Confidence",
        "How much more ALS weighs a fact than an empty cell.",
        float,
        low=0.0,
        high=10_000.0,
    )
    shrinkage: float = _setting(
        1.0,
        "Shrinkage",
        "Multiplies the penalty of ALS and of the components beyond N, F and E.",
        float,
        low=0.01,
        high=100.0,
    )
    machine_features: str = _setting(
        ",".join(MACHINE_FEATURES),
        "Machine features",
        "What the factorization machine sees beside the relation.",
        str,
    )

    def __post_init__(self) -> None:
        if self.components is not None:
            object.__setattr__(self, "components", _letters(self.components))
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is not None:
                object.__setattr__(self, setting.name, _checked(setting, value))
        if not set(self.machine_features.split(",")) <= set(MACHINE_FEATURES):
            raise UnischemaError(
                f"The machine has no features {self.machine_features!r}. "
                f"Choose among {','.join(MACHINE_FEATURES)}."
            )
        chosen = components_in(self.components)
        if self.dim == 0 and max((c.least_dim for c in chosen), default=1):
            raise UnischemaError(
                "Only the factorization machine alone works without vectors. Set dim to 1 or more."
            )
        fitted = [c for c in COMPONENTS.values() if self.optimizer in c.optimizers]
        if chosen and fitted and set(fitted).isdisjoint(chosen):
            raise UnischemaError(
                f"The optimizer {self.optimizer} fits {' or '.join(letters_of(fitted))}, and the "
                f"components are {self.components}. Add one, or leave the optimizer unset."
            )

    def values_of(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def _checked(setting: Any, value: Any) -> Any:
    about = setting.metadata
    if "choices" in about and (value := str(value).lower()) not in about["choices"]:
        raise UnischemaError(
            f"There is no {setting.name} {value!r}. Choose among {', '.join(about['choices'])}."
        )
    if "low" in about:
        whole = about["type"] is int
        valid = isinstance(value, numbers.Integral if whole else numbers.Real)
        if not (valid and math.isfinite(value) and about["low"] <= value <= about["high"]):
            raise UnischemaError(
                f"The setting {setting.name} is {value!r}. Give a {'whole ' * whole}number from "
                f"{about['low']:,} to {about['high']:,}."
            )
    return about["type"](value)


def _letters(text: str) -> str:
    """Components given by letter or by name, as letters in the registry's order."""
    items = [item.strip() for item in re.split("[,+]", text) if item.strip()]
    return letters_of([c for item in items or [""] for c in _components(item)])


def _components(item: str) -> list[Component]:
    named = {name.lower(): c for c in COMPONENTS.values() for name in (c.name, c.title)}
    if (word := item.lower()) in named:
        return [named[word]]
    letters = item.upper().replace(" ", "")
    found = [COMPONENTS[letter] for letter in set(letters) & COMPONENTS.keys()]
    if found and item == letters_of(found):  # as the product itself writes them
        return found
    # Words such as `bpr` and `nmf` happen to be made of components' letters.
    meant = {name: f"the preset {name!r}" for name in PRESETS}
    meant |= {name: f"the optimizer {name!r}" for name in OPTIMIZERS} | _OTHER_METHODS
    if word not in meant and 0 < len(found) == len(letters):
        return found
    meant |= {name: f"the component {c.name!r}" for name, c in named.items()}
    guess = "".join(f" Did you mean {meant[near]}?" for near in get_close_matches(word, meant, 1))
    known = ", ".join(f"{c.name} ({c.letter})" for c in COMPONENTS.values())
    raise UnischemaError(f"The component {item!r} is not known.{guess} Choose among {known}.")


@dataclass(frozen=True)
class Preset:
    title: str
    sentence: str
    settings: Settings


PRESETS = {
    "default": Preset("Recommended", "Suits itself to the data.", Settings()),
    "fast": Preset(
        "Fast",
        "Latent features alone, by ALS. Nothing is held out, so it gives no probabilities.",
        Settings(components="F", optimizer="als", dim=100, epochs=10, holdout=0),
    ),
    "paper": Preset(
        "The paper",
        "NFE with the settings of Riedel et al. (2013).",
        Settings(components="NFE", dim=100, epochs=1000, step_size=0.1, penalty=0.01),
    ),
    "pretrained": Preset(
        "Pretrained",
        "The recommended model, plus the meaning of names. Downloads 90 MB once.",
        Settings(components=f"{FOR_TEXT}M"),
    ),
    "topics": Preset(
        "Topics",
        "Non-negative factors, each a readable group of relations.",
        Settings(components="F", optimizer="nmf"),
    ),
    "distant": Preset(
        "Distant supervision", "The baseline that the paper beats.", Settings(components="L")
    ),
    "machine": Preset(
        "Factorization machine",
        "Relation, pair, entities, patterns and context all interact.",
        Settings(components="Q"),
    ),
    "linear": Preset(
        "Linear model",
        "The machine without vectors, as in a linear SVM.",
        Settings(components="Q", dim=0),
    ),
    "biased-mf": Preset(
        "Factorization with biases",
        "The machine on the relation and the pair alone.",
        Settings(components="Q", machine_features="pair"),
    ),
}


def settings_for(preset: str | Settings = "default", **overrides: Any) -> Settings:
    """A preset, changed by the options that are not `None`."""
    if isinstance(preset, str) and preset.lower() not in PRESETS:
        raise UnischemaError(f"There is no preset {preset!r}. Choose among {', '.join(PRESETS)}.")
    names = [setting.name for setting in fields(Settings)]
    for name in overrides.keys() - names:
        raise UnischemaError(f"There is no setting {name!r}. Choose among {', '.join(names)}.")
    given = {name: value for name, value in overrides.items() if value is not None}
    return replace(PRESETS[preset.lower()].settings if isinstance(preset, str) else preset, **given)
