"""Who may reach the server, and whether it is shared with visitors."""

import ipaddress
import os
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path

import streamlit as st

ROUTER = Path(__file__).with_name("router.py")
"""It has no `pages` folder beside it, or Streamlit would run a linked page without it."""
SHARED_VARIABLE = "UNISCHEMA_SHARED"
COOKIE = "unischema_visitor"
_FIRST_PAGE_SECONDS = 3
"""What the first page does not need is imported after it, so as not to hold it up."""


def is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_shared() -> bool:
    """Whether anyone but this machine's user may be visiting."""
    # To Streamlit, no address means every interface, and no host names mean any.
    names = [st.get_option("server.address"), *(st.get_option("server.allowedHosts") or [""])]
    forced = os.environ.get(SHARED_VARIABLE, "").lower() not in ("", "0", "false", "no")
    return forced or not all(name and is_local(name) for name in names)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Import the library while the browser opens, and stop the jobs when the server stops."""
    threading.Thread(target=_warm_up, daemon=True).start()
    try:
        yield
    finally:
        import_module("unischema.workspace.jobs").JOBS.cancel_all()


def _warm_up() -> None:
    import_module("unischema.ui.widgets")
    time.sleep(_FIRST_PAGE_SECONDS)
    for name in ("facts.overview", "train.results", "latent.neighbours", "predictions.results"):
        import_module(f"unischema.ui.{name}")
    import_module("unischema.model.encoder").is_ready()  # the first search asks
    import_module("unischema.training.train")
