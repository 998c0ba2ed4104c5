"""The checks that every request to the server passes."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from unischema.ui.serving import COOKIE, is_shared

_COOKIE_SECONDS = 365 * 24 * 3600


class HostMiddleware:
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
