"""Who may speak to the desk, and how much.

Without a token, a request must name this machine as its Host, so that a site which points its own name here
gets nothing. With or without one, a request that another site's page makes is refused.
"""

import base64
import secrets
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from masthead.web.problems import problem

MOST_CALL_BYTES = 32 * 2**20
MOST_UPLOAD_BYTES = 2 * 2**30
_UPLOADS = "/api/archives"
_HEADERS = {
    b"content-security-policy": b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    b"base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    b"x-content-type-options": b"nosniff",
    b"cache-control": b"private, no-cache",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most, received = MOST_UPLOAD_BYTES if scope["path"] == _UPLOADS else MOST_CALL_BYTES, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:  # a body sent in chunks declares no length
                raise HTTPException(413, _too_large(most))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*(_HEADERS | dict(message["headers"])).items()]
            await send(message)

        answer = self._refusal(scope, most) or self._app
        return await answer(scope, receive_within_limit, send_with_headers)

    def _refusal(self, scope: Scope, most: int) -> Response | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host = headers.get(b"host", b"").lower()
        if self._token is None and not _names_this_machine(host):
            return problem(403, "Without --token, the desk answers only to localhost and 127.0.0.1.", "Host")
        is_foreign = headers.get(b"origin", b"://" + host).lower().partition(b"://")[2] != host
        is_link = scope["method"] == "GET" and headers.get(b"sec-fetch-dest") == b"document"
        if is_foreign or (headers.get(b"sec-fetch-site", b"").endswith(b"-site") and not is_link):
            return problem(403, "The desk takes no requests from other sites' pages.", "Origin")
        sent = _token_in(headers.get(b"authorization", b""))
        if self._token and scope["path"] != "/healthz" and not secrets.compare_digest(sent, self._token):
            detail = "Send the desk's token as `Authorization: Bearer TOKEN`, or as the password."
            challenge = {"WWW-Authenticate": 'Basic realm="Masthead", charset="UTF-8"'}
            return problem(401, detail, "Authorization", challenge)
        if int(headers.get(b"content-length", 0)) > most:
            return problem(413, _too_large(most))
        return None


def _names_this_machine(host: bytes) -> bool:
    with suppress(ValueError):
        return b"@" not in host and is_loopback(urlsplit("//" + host.decode()).hostname or "")
    return False


def _token_in(authorization: bytes) -> bytes:
    """Programs send it as a bearer token, and browsers as the password of any user."""
    scheme, _, value = authorization.partition(b" ")
    with suppress(ValueError):
        if scheme.lower() == b"basic":
            return base64.b64decode(value).partition(b":")[2]
    return value.strip() if scheme.lower() == b"bearer" else b""


def _too_large(most: int) -> str:
    what, size = ("an upload", "2 GB") if most == MOST_UPLOAD_BYTES else ("a call", f"{most // 2**20} MB")
    return f"The limit for {what} is {size}."
