"""The checks that every request to the server passes."""

import os
import secrets

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from unischema.ui.accounts import is_own_connection
from unischema.ui.serving import COOKIE, is_shared

ANY_ACCOUNT_VARIABLE = "UNISCHEMA_ANY_ACCOUNT"
"""Set to 1, it opens a private server to every account of the machine."""
_COOKIE_SECONDS = 365 * 24 * 3600
_PUBLIC_PATHS = ("/static/", "/_stcore/health")
"""Streamlit's own files hold nothing private, and a page asks for too many to check each."""
_UNKNOWN_HOST = "unischema is not served under this host name. See docs/serving.md."
_OTHER_ACCOUNT = (
    "This unischema was started by another account of this machine, and is private. "
    "Start your own, or see docs/serving.md."
)


class HostMiddleware:
    """Refuses unknown host names, other sites' pages and, on a private server, other accounts.

    On a shared server it gives each visitor a secret cookie. Streamlit itself checks the host of
    web sockets only, and asks an outside service for this machine's address on a foreign origin.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        _restore_port(scope)
        request = HTTPConnection(scope)
        if text := await _refusal(request):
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


def _restore_port(scope: Scope) -> None:
    """A proxy often passes on the host's name without its port, which the origin still has."""
    headers = MutableHeaders(scope=scope)
    origin = _host_of(headers.get("origin", ""))
    name, _, port = origin.rpartition(":")
    # On the default ports, a browser sends no port either, and another port is another site.
    if (
        name
        and name == headers.get("host")
        and port.isdigit()
        and scope["server"][1] not in (80, 443)
    ):
        headers["host"] = origin


async def _refusal(request: HTTPConnection) -> str | None:
    """Why the request is refused, if it is."""
    host, origin = request.headers.get("host"), request.headers.get("origin")
    if not is_host_allowed(host) or (origin and _host_of(origin) != host):
        return _UNKNOWN_HOST
    is_open = is_shared() or os.environ.get(ANY_ACCOUNT_VARIABLE) == "1"
    if is_open or request.scope["path"].startswith(_PUBLIC_PATHS):
        return None
    # Uvicorn puts whatever this header claims in the place of the client's real address.
    client = None if "x-forwarded-for" in request.headers else request.scope["client"]
    is_own = await run_in_threadpool(is_own_connection, client, request.scope["server"])
    return None if is_own else _OTHER_ACCOUNT


def _host_of(origin: str) -> str:
    """`name:port` of an origin such as `https://name:port`."""
    return origin.partition("://")[2]


def _cookie(*, secure: bool) -> str:
    value = f"{COOKIE}={secrets.token_urlsafe(32)}; Max-Age={_COOKIE_SECONDS}"
    return f"{value}; Path=/; HttpOnly; SameSite=Lax{'; Secure' * secure}"
