"""Choosing a model: a preset and the Train button, the components, and the expert settings."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st

from unischema.errors import UnischemaError
from unischema.model.registry import COMPONENTS, Component
from unischema.model.settings import MACHINE_FEATURES, OPTIMIZERS, PRESETS
from unischema.ui import literal, session, widgets
from unischema.ui.train.draft import ABOUT, DEFAULTS, Draft, keep
from unischema.workspace import Dataset
from unischema.workspace.judgments import Judgments

_FAMILIES = {
    "paper": "The paper's components",
    "generalizing": "Components that reach new pairs and patterns",
    "graph": "For graphs without text",
    "relatives": "Relatives and baselines",
}
_PER_ROW = 3


def start_row(dataset: Dataset, draft: Draft) -> None:
    try:
        settings, problem = draft.settings(), None
    except UnischemaError as error:
        settings, problem = None, str(error)
    with st.container(horizontal=True, vertical_alignment="center"):
        _bound(
            partial(st.selectbox, options=list(PRESETS), format_func=lambda k: PRESETS[k].title),
            "Preset",
            draft.preset,
            lambda key: keep(asdict(PRESETS[key or "default"].settings)),
            index=0 if draft.preset else None,
            placeholder="Your own choice",
            label_visibility="collapsed",
            width=230,
        )
        label = "Download and train" if settings and draft.needs_download else "Train"
        is_blocked = settings is None or session.is_training()
        clicked = st.button(
            label,
            type="primary",
            disabled=is_blocked,
            icon=":material/play_arrow:",
            key=session.scoped("train"),
        )
        judgments = Judgments(session.workspace(), dataset.id)
        learns = judgments.last_step()[0] and st.checkbox(
            "Learn from judgments",
            key=f"learn {dataset.id}",
            persist_state="session",
            help="The run learns from the true and the false ones, and is never evaluated on them.",
        )
        about = PRESETS[draft.preset].sentence if draft.preset else _changes(draft)
        st.caption(f"The score is the sum **θ = {' + '.join(draft.letters) or '?'}**. {about}")
    if problem:
        st.warning(literal.sentence(problem))
    elif draft.needs_download:
        st.info(
            "Meaning (M) downloads a pretrained model from huggingface.co, once. "
            "None of your data is sent."
        )
    if settings and clicked:
        with widgets.guard():
            session.start_training(settings, judgments.frame() if learns else None)
            widgets.open_tab("Results")
            st.rerun()


def _changes(draft: Draft) -> str:
    """The expert settings in force, which are otherwise folded away."""
    changed = {name: value for name, value in draft.values.items() if name != "components"}
    return " ".join(f"{ABOUT[name]['title']}: {value}." for name, value in changed.items())


def components(draft: Draft) -> None:
    letters = draft.letters
    for family, members in groupby(COMPONENTS.values(), lambda component: component.family):
        st.subheader(_FAMILIES[family])
        for place, component in enumerate(members):
            if place % _PER_ROW == 0:
                columns = st.columns(_PER_ROW)
            with columns[place % _PER_ROW].container(border=True, gap=None, height="stretch"):
                _component(draft, letters, component)


def _component(draft: Draft, letters: str, component: Component) -> None:
    letter = component.letter
    obstacle = draft.obstacle(letter)

    def toggle(ticked: bool) -> None:
        chosen = {*letters, letter} if ticked else set(letters) - {letter}
        draft.change(components="".join(known for known in COMPONENTS if known in chosen))

    _bound(
        st.checkbox,
        f"**{component.title} ({letter})**",
        letter in letters,
        toggle,
        key=f"component {letter}",
        disabled=bool(obstacle) and letter not in letters,
    )
    if obstacle:
        st.caption(f":material/block: {obstacle}")
    st.caption(component.sentence)
    st.markdown(f"${component.formula}$")


def expert_settings(draft: Draft) -> None:
    with st.expander("Expert settings", key="expert", on_change="rerun") as folded:
        if not folded.open:
            return
        st.caption("An empty field is chosen to suit the facts.")
        names = [name for name in ABOUT if name != "components"]
        for place, name in enumerate(names):
            if place % _PER_ROW == 0:
                columns = st.columns(_PER_ROW)
            with columns[place % _PER_ROW]:
                _setting(draft, name)


def _setting(draft: Draft, name: str) -> None:
    about, value = ABOUT[name], draft[name]

    def change(new: Any) -> None:
        draft.change(**{name: DEFAULTS[name] if new in (None, "") else new})

    ask = partial(_bound, label=about["title"], key=f"setting {name}", help=about["help"])
    if name == "optimizer":
        options = [option for option in OPTIMIZERS if option in (*draft.optimizers, value)]
        box = partial(st.selectbox, options=options, format_func=OPTIMIZERS.__getitem__, index=None)
        hint = "Automatic" if options else "These components bring their own"
        ask(box, value=value, change=change, placeholder=hint, disabled=not options)
    elif name == "machine_features":
        ask(
            partial(st.multiselect, options=MACHINE_FEATURES),
            value=value.split(","),
            change=lambda chosen: change(",".join(chosen)),
            disabled="Q" not in draft.letters,
        )
    else:
        is_whole = about["type"] is int
        number = partial(
            st.number_input,
            min_value=about["low"],
            max_value=about["high"],
            value=None,
            step=1 if is_whole else 0.01,
            format="%d" if is_whole else "%g",
        )
        ask(number, value=value, change=change, placeholder="Automatic")


def _bound(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Callable[[Any], None],
    key: str = "preset",
    **options: Any,
) -> None:
    """A widget that shows `value` and reports changes, since the draft alone holds the state."""
    key = f"_{key}"
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: change(st.session_state[key]), **options)
