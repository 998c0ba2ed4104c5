"""The script that Streamlit runs for every page: navigation, the sidebar, then the page."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from unischema.errors import UnischemaError
from unischema.ui import literal, session, sidebar
from unischema.ui.widgets import guard
from unischema.workspace.jobs import JOBS
from unischema.workspace.store import NOTICE

SIDEBAR_WIDTH = 230


def resume() -> None:
    """The bare address leads to the page where the user was, unless they came Back to it."""
    if "_page" in st.session_state:
        st.title("unischema")
        for name in session.PAGES:
            session.link(name)
        return
    last = session.workspace().recall("page")
    session.go_to(last if last in session.PAGES else "facts")


def say_what_is_missing() -> None:
    tab = session.tab()
    st.title(page.title)
    st.warning(
        f"The address names a {tab.missing} that is not in this workspace. It may have been "
        "deleted, or the link may come from another workspace."
    )
    space = session.workspace()
    other = space.current_run(tab.dataset.id) if tab.dataset else space.current_dataset()
    label = f"Open {literal.markdown(other.name)} instead" if other else "Go on without it"
    if st.button(label, type="primary", key=f"instead {other and other.key}"):
        tab.drop_missing()
        st.rerun()


st.set_page_config(
    page_icon=Path(__file__).with_name("icon.svg").read_text(),
    layout="wide",
    initial_sidebar_state=SIDEBAR_WIDTH,
)
home = st.Page(resume, title="Start", default=True, visibility="hidden")
page = st.navigation([home, *map(session.page, session.PAGES)], position="hidden")
st.set_page_config(page_title=f"{page.title} · unischema")
st.html(Path(__file__).with_name("style.css"))
with guard():
    active = JOBS.active(session.workspace().folder)  # first, so that none can end unnoticed
    session.tab().refresh()
    shows_data = page.url_path not in ("", *session.PAGES_WITHOUT_DATA)
    if page.url_path and page.url_path != st.session_state.get("_page"):
        st.session_state["_page"] = page.url_path
        with suppress(UnischemaError):  # a full disk must not keep the user from reading
            session.workspace().remember("page", page.url_path)
    with st.sidebar:
        sidebar.navigation()
        sidebar.choices()
        sidebar.jobs(active)
    if notice := session.workspace().recall(NOTICE):
        st.warning(literal.sentence(notice))
        st.button("Understood", on_click=guard()(session.workspace().remember), args=(NOTICE, ""))
    if shows_data:
        session.tab().write_address()
    if shows_data and session.tab().missing:
        say_what_is_missing()
    else:
        page.run()
