"""The browser's side of the lesson, mounted as one component. Its code is in `web/`."""

import re
from dataclasses import asdict
from functools import cache
from pathlib import Path

import streamlit as st

from unischema.charts import style
from unischema.model.registry import COMPONENTS
from unischema.ui.learn.address import OPTIONS, Address, read_address
from unischema.ui.learn.steps import STEPS

_WEB = Path(__file__).with_name("web")
_KEY, _ANSWERED = "lesson", "_lesson_answered"
_COLOURS = {
    "kb": style.KB,
    "text": style.TEXT,
    "true": style.TRUE,
    "false": style.FALSE,
    "inferred": style.ACCENT,
    "neutral": style.NEUTRAL,
    "faint": style.FAINT,
} | {letter: COMPONENTS[letter].colour for letter in "NFE"}


def show(address: Address, scene: str | None, problem: str = "") -> None:
    """Draw a scene, or say why there is none."""
    st.html(_WEB / "page.css")
    script, css = _sources()
    st.components.v2.component("unischema_lesson", js=script, css=css)(
        key=_KEY,
        data={
            "values": address.values,
            "options": {name: asdict(option) for name, option in OPTIONS.items()},
            "steps": [asdict(step) | {"key": key} for key, step in STEPS.items()],
            "scene": scene,
            "problem": problem,
            "answered": st.session_state.get(_ANSWERED, 0),
        },
        on_request_change=_follow_request,
    )


def _follow_request() -> None:
    """Each request holds the whole state, so nothing is lost if a later one replaces it."""
    if request := st.session_state[_KEY]["request"]:
        st.query_params.from_dict(read_address(request["values"]).query)
        st.session_state[_ANSWERED] = request["number"]


@cache
def _sources() -> tuple[str, str]:
    """An inline component is one module, so the files are joined and their imports dropped."""
    scripts = "\n".join(path.read_text("utf-8") for path in sorted(_WEB.glob("*.js")))
    colours = "".join(f"--{name}: {colour};" for name, colour in _COLOURS.items())
    css = f":host {{{colours}}}\n{(_WEB / 'lesson.css').read_text('utf-8')}"
    return re.sub(r"^import [^;]*;", "", scripts, flags=re.MULTILINE), css
