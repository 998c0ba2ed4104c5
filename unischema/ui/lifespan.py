"""What the server does when it starts and when it stops."""

import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import streamlit as st

from unischema.ui.serving import is_shared

_MAIN_PAGES = ("facts", "train", "latent", "predictions")
_FIRST_PAGE_SECONDS = 3
"""What the first page does not need is imported after it, so as not to hold it up."""


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Import the library while the browser opens, and stop the jobs when the server stops."""
    threading.Thread(target=_in_background, daemon=True).start()
    try:
        yield
    finally:
        import_module("unischema.workspace.jobs").JOBS.cancel_all()


def _in_background() -> None:
    _warm_up()
    if is_shared():
        from unischema.workspace import default_folder, visitors

        visitors.keep_removing_expired(default_folder())


def _warm_up() -> None:
    import_module("unischema.ui.widgets")
    time.sleep(_FIRST_PAGE_SECONDS)
    for module in walk_packages([str(Path(__file__).parent)], "unischema.ui."):
        if module.name.split(".")[2] in _MAIN_PAGES:
            import_module(module.name)
    import_module("unischema.model.encoder").is_ready()  # the first search asks
    import_module("unischema.training.train")
