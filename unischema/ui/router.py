"""The script that Streamlit runs for every page: navigation, the sidebar, then the page."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.ui import session, sidebar
from unischema.ui.widgets import guard

NAMES = [name for name in session.PAGES if bundled("pages", f"{name}.py").exists()]


def resume() -> None:
    """The bare address leads to the page where the user was."""
    last = session.workspace().recall("page")
    st.switch_page(session.page(last if last in NAMES else NAMES[0]))


home = st.Page(resume, title="unischema", default=True, visibility="hidden")
page = st.navigation([home, *map(session.page, NAMES)])
st.set_page_config(
    page_title=f"{page.title} · unischema",
    page_icon=Path(__file__).with_name("icon.svg").read_text(),
    layout="wide",
    initial_sidebar_state=230,
)
with guard():
    session.pin_scope()
    if page.url_path and page.url_path != st.session_state.get("_page"):
        st.session_state["_page"] = page.url_path
        with suppress(UnischemaError):  # a full disk must not keep the user from reading
            session.workspace().remember("page", page.url_path)
    with st.sidebar:
        sidebar.choices()
        sidebar.jobs()
    page.run()
