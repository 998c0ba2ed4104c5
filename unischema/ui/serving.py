"""Who may reach the server, and whether it is shared with visitors."""

import ipaddress
import os
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

ROUTER = Path(__file__).with_name("router.py")
"""It has no `pages` folder beside it, or Streamlit would run a linked page without it."""
SHARED_VARIABLE = "UNISCHEMA_SHARED"
COOKIE = "unischema_visitor"
_COOKIE_SECONDS = 365 * 24 * 3600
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


class Doorkeeper:
    """Turns away unknown host names and other sites' pages, and gives each visitor a secret.

    Streamlit checks the host of web sockets only, and asks an outside service for this machine's
    address when it meets a foreign origin.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if not is_host_allowed(host) or (origin and urlsplit(origin).netloc != host):
            text = "unischema is not served under this host name. See docs/serving.md."
            refusal = PlainTextResponse(text, 403) if scope["type"] == "http" else WebSocketClose()
            return await refusal(scope, receive, send)

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers["cache-control"] = "no-store"
                    headers.append("set-cookie", _cookie(secure=request.url.is_secure))
            await send(message)

        is_new = is_shared() and COOKIE not in request.cookies
        return await self.app(scope, receive, with_cookie if is_new else send)


def _cookie(*, secure: bool) -> str:
    value = f"{COOKIE}={secrets.token_urlsafe(32)}; Max-Age={_COOKIE_SECONDS}"
    return f"{value}; Path=/; HttpOnly; SameSite=Lax{'; Secure' * secure}"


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
