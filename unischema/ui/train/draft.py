"""The settings that the user is choosing. They live in the URL, so a link reproduces them."""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import streamlit as st

from unischema.errors import UnischemaError
from unischema.facts.table import Facts
from unischema.model import encoder
from unischema.model.registry import COMPONENTS, Component, components_in
from unischema.model.settings import OPTIMIZERS, PRESETS, Settings, settings_for
from unischema.training import defaults
from unischema.ui import session

ABOUT = {setting.name: setting.metadata for setting in fields(Settings)}
DEFAULTS = asdict(Settings())
_KEY = "_draft"


@dataclass(frozen=True)
class Draft:
    facts: Facts
    values: dict[str, Any]
    """Those that differ from the defaults. Unlike `Settings`, they need not make sense yet."""

    @classmethod
    def current(cls, facts: Facts) -> Self:
        """From the URL, or else as the user left it."""
        values = _from_url() or st.session_state.get(_KEY, {})
        keep(values)
        return cls(facts, st.session_state[_KEY])

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name, DEFAULTS[name])

    def settings(self) -> Settings:
        """Raises if they cannot be trained on these facts."""
        if self["components"] == "":
            raise UnischemaError("A model needs a component. Tick at least one.")
        settings = Settings(**self.values)
        defaults.resolve(settings, self.facts)
        session.check_allowed(settings)
        for component in self.components:
            if component.needs_encoder and (why := self.obstacle(component)):
                raise UnischemaError(why)
        return settings

    @property
    def letters(self) -> str:
        """The components, which are chosen to suit the facts if the user has not."""
        if self["components"] is not None:
            return self["components"]
        return defaults.resolve(Settings(optimizer=self["optimizer"]), self.facts).components or ""

    @property
    def components(self) -> list[Component]:
        return components_in(self.letters)

    @property
    def recommended(self) -> list[Component]:
        """The components that suit these facts."""
        return components_in(defaults.resolve(Settings(), self.facts).components)

    @property
    def preset(self) -> str | None:
        same = (k for k, p in PRESETS.items() if asdict(p.settings) == DEFAULTS | self.values)
        return next(same, None)

    @property
    def optimizers(self) -> list[str]:
        return [name for name in OPTIMIZERS if _suits(name, self["components"])]

    @property
    def needs_download(self) -> bool:
        return any(c.needs_encoder for c in self.components) and not encoder.is_ready()

    def obstacle(self, component: Component) -> str | None:
        """Why a component cannot be ticked."""
        if component.needs_encoder and not encoder.is_installed():
            return f"{component.title} needs the pretrained extra, which is not installed."
        if component.needs_encoder and session.is_shared() and not encoder.is_ready():
            return f"{component.title} needs a pretrained model, which this server does not have."
        return defaults.obstacle(component.letter, self.facts)

    def change(self, **changes: Any) -> None:
        values = DEFAULTS | self.values | changes
        if "components" in changes:
            # What only suited the earlier components goes back to automatic.
            if not _suits(values["optimizer"], values["components"]):
                values["optimizer"] = None
            values["dim"] = values["dim"] or None
        keep(values)


def keep(values: dict[str, Any]) -> None:
    """Make these the chosen settings."""
    st.session_state[_KEY] = changed = {k: v for k, v in values.items() if v != DEFAULTS[k]}
    for name in [*DEFAULTS, "preset"]:
        if name not in changed:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != str(changed[name]):
            st.query_params[name] = str(changed[name])


def _from_url() -> dict[str, Any]:
    """A `preset` changed by any settings. What a hand-edited URL gets wrong is left out."""
    values: dict[str, Any] = {}
    if (preset := st.query_params.get("preset")) in PRESETS:
        values = asdict(settings_for(preset))
    for name, about in ABOUT.items():
        if (text := st.query_params.get(name)) is not None:
            for letter in COMPONENTS:  # a value is kept if it suits any component
                with suppress(ValueError):
                    alone = {"components": letter, name: about["type"](text)}
                    values[name] = getattr(Settings(**alone), name)
                    break
    if st.query_params.get("components") == "":
        values["components"] = ""
    return values


def _suits(optimizer: str | None, components: str | None) -> bool:
    try:
        return bool(Settings(components=components or None, optimizer=optimizer))
    except UnischemaError:
        return False
