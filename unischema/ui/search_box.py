"""A box that searches on the server as the user types, and lists the matches to choose from.

Streamlit's select box searches in the browser, which is too slow for a million names.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
_HTML = """<div class="search-box"><label></label>
<input role="combobox" aria-autocomplete="list" autocomplete="off" spellcheck="false">
<button type="button" tabindex="-1">×</button><ul role="listbox" tabindex="-1" hidden></ul></div>"""


class Option(NamedTuple):
    value: str
    label: str


@st.fragment
def search_box(
    label: str,
    chosen: Option | None,
    find: Callable[[str], list[Option]],
    choose: Callable[[str], None],
    *,
    key: str,
    hint: str,
    clearable: bool,
) -> None:
    """`find` gives the best matches of a text. `choose` gets a value, or nothing once cleared."""
    text = str(st.session_state.get(key, {}).get("query") or "")
    value, shown = chosen or ("", "")
    # Inside a shadow root, Streamlit would take typed letters for its buttons' shortcuts.
    box = st.components.v2.component("search_box", html=_HTML, js=_SCRIPT, isolate_styles=False)
    choice = box(
        key=key,
        data={"label": label, "hint": hint, "clearable": clearable, "shown": shown, "exact": value}
        | {"query": text, "first": [option._asdict() for option in find("")]}
        | {"matches": [option._asdict() for option in (find(text) if text else [])]},
        on_query_change=lambda: None,
        on_choice_change=lambda: None,
    ).choice
    if choice and "value" in choice:
        choose(choice["value"])
        st.rerun()
    if choice and (best := find(choice["text"])):
        choose(best[0].value)
        st.rerun()
