"""Judging one fact, wherever it is shown."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import streamlit as st

from unischema.analysis.review.verdicts import FALSE, TRUE, UNSURE
from unischema.facts.drawing import PICKED
from unischema.ui import session
from unischema.ui.corrected_run import store
from unischema.ui.widgets import guard

TAGS = (
    "wrong relation",
    "swapped arguments",
    "wrong entity type",
    "misleading pattern",
    "too little evidence",
    "missing from the KB",
)
"""Offered from the start. Users add their own by typing them."""

_CHOICES = {TRUE: (True, "check"), FALSE: (False, "close"), UNSURE: (None, "question_mark")}
_KEYS = f"<script>{Path(__file__).with_name('keys.js').read_text('utf-8')}</script>"


def judge_buttons(
    fact: Sequence[str], *, key: str, drawn: str = PICKED, then: Callable[[], object] = lambda: None
) -> None:
    """True, False and Unsure (keys T, F and U), with a tag (G) and a note (N).

    Each is saved at once, with how the fact was `drawn`, and `then` is called.
    """
    judgments = store()
    saved = judgments.of(fact)
    # Keys name the fact, so that a key pressed twice cannot judge a fact that was never shown.
    place, key = key, session.scoped(f"{key} {tuple(fact)}")
    note_key, tag_key = f"_note {key} {saved.note}", f"_tag {key} {saved.tag}"

    @guard()
    def save(verdict: str | None = None) -> None:
        """Leaving the note by clicking a button calls this twice, in either order."""
        now = judgments.of(fact)
        note, tag = ((st.session_state.get(box) or "").strip() for box in (note_key, tag_key))
        if (verdict := verdict or now.verdict) and (verdict, note, tag) != now[1:4]:
            judgments.mark(fact, _CHOICES[verdict][0], note, tag, drawn)
            then()

    with st.container(horizontal=True, vertical_alignment="center"):
        for verdict, (_, icon) in _CHOICES.items():
            st.button(
                verdict.capitalize(),
                key=f"_{verdict} {key}",
                icon=f":material/{icon}:",
                type="primary" if verdict == saved.verdict else "secondary",
                shortcut=verdict[0],
                on_click=save,
                args=(verdict,),
            )
        if saved.verdict:
            st.caption(f"Saved as {saved.verdict}.", width="content")
            clear = guard()(judgments.clear)
            st.button("Clear", key=f"_clear {key}", type="tertiary", on_click=clear, args=(fact,))
        elif st.session_state.get(note_key) or st.session_state.get(tag_key):
            st.caption("Choose one to save the tag and note.", width="content")
        st.html(_KEYS, width="content", unsafe_allow_javascript=True)
    tags = list(dict.fromkeys([*TAGS, *judgments.tags()]))
    draft: Literal["session"] | None = None if saved.verdict else "session"
    with st.container(horizontal=True, key=f"remarks-{place}", gap="xsmall"):
        st.selectbox(
            "Error tag",
            tags,
            index=tags.index(saved.tag) if saved.tag else None,
            key=tag_key,
            placeholder="Error tag (G)",
            accept_new_options=True,
            on_change=save,
            label_visibility="collapsed",
            persist_state=draft,
        )
        st.text_input(
            "Note",
            saved.note,
            key=note_key,
            placeholder="Note (N)",
            on_change=save,
            label_visibility="collapsed",
            persist_state=draft,
        )
