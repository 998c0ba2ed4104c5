"""Choosing a model: a preset and the Train button, the components, and the expert settings."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import streamlit as st

from unischema.errors import UnischemaError
from unischema.model.registry import COMPONENTS, Component, in_words
from unischema.model.settings import MACHINE_FEATURES, OPTIMIZERS, PRESETS
from unischema.ui import literal, session, widgets
from unischema.ui.train.draft import ABOUT, DEFAULTS, Draft, keep
from unischema.workspace import Dataset
from unischema.workspace.judgments import Judgments

_MAIN_PRESETS = ["default", "paper"]
_PER_ROW = 3


def start_row(dataset: Dataset, draft: Draft) -> None:
    try:
        settings, problem = draft.settings(), None
    except UnischemaError as error:
        settings, problem = None, str(error)
    with st.container(horizontal=True, vertical_alignment="center"):
        offered = list(dict.fromkeys([*_MAIN_PRESETS, draft.preset or ""]))
        _bound(
            partial(st.segmented_control, options=offered, format_func=_preset_title),
            "Preset",
            draft.preset or "",
            _choose_preset,
            required=True,
            label_visibility="collapsed",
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
        sums = f"The score sums {in_words(draft.letters)}. " if len(draft.letters) > 1 else ""
        st.caption(sums + about)
    if problem:
        st.warning(literal.sentence(problem))
    elif draft.needs_download:
        st.info(
            "Training downloads a pretrained model from huggingface.co, once. "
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


def _preset_title(key: str) -> str:
    return PRESETS[key].title if key else "Your own"


def _choose_preset(key: str | None) -> None:
    if key:
        keep(asdict(PRESETS[key].settings))


def components(draft: Draft) -> None:
    paper = [c for c in COMPONENTS.values() if c.family == "paper"]
    added = [c for c in draft.recommended if c not in paper]
    others = [c for c in COMPONENTS.values() if c not in paper + added]
    st.subheader("The paper's components")
    _cards(draft, paper, with_formula=True)
    if added:
        st.subheader("What the recommended model adds")
        _cards(draft, added, with_formula=False)
    is_used = any(component in others for component in draft.components)
    with st.expander("Relatives, baselines and other presets", expanded=is_used):
        _bound(
            partial(st.pills, options=[key for key in PRESETS if key not in _MAIN_PRESETS]),
            "Other presets",
            None if draft.preset in _MAIN_PRESETS else draft.preset,
            _choose_preset,
            key="other preset",
            format_func=_preset_title,
        )
        _cards(draft, others, with_formula=False)


def _cards(draft: Draft, components: list[Component], *, with_formula: bool) -> None:
    for place, component in enumerate(components):
        if place % _PER_ROW == 0:
            columns = st.columns(_PER_ROW)
        with columns[place % _PER_ROW].container(border=True, gap=None, height="stretch"):
            _card(draft, component, with_formula)


def _card(draft: Draft, component: Component, with_formula: bool) -> None:
    """The paper's components show their letter and formula. The others keep them in a tooltip."""
    letter, letters = component.letter, draft.letters
    obstacle = draft.obstacle(component)

    def toggle(ticked: bool) -> None:
        chosen = {*letters, letter} if ticked else set(letters) - {letter}
        draft.change(components="".join(known for known in COMPONENTS if known in chosen))

    _bound(
        st.checkbox,
        f"**{component.title}**" + f" ({letter})" * with_formula,
        letter in letters,
        toggle,
        key=f"component {letter}",
        help=None if with_formula else f"{letter}: ${component.formula}$",
        disabled=bool(obstacle) and letter not in letters,
    )
    if obstacle:
        st.caption(f":material/block: {obstacle}")
    st.caption(component.sentence)
    if with_formula:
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
            disabled=not any(component.reads_attributes for component in draft.components),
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
