"""One HTTP request, to an address that the guard approved, within limits of time and size."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import httpx

from masthead.crawl.documents import inflated, too_large
from masthead.crawl.guard import Guard
from masthead.errors import MastheadError

AGENT = "Masthead"

_HEADERS = {
    "User-Agent": f"{AGENT}/{version('masthead')} (collects news for text analysis; obeys robots.txt)",
    "Accept": "text/html, application/xhtml+xml, application/xml, */*;q=0.5",
    "Accept-Encoding": "gzip",
}
_NOT_DOCUMENTS = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    charset: str | None
    body: bytes
    """Empty unless the request succeeded."""


class Requester:
    def __init__(self, guard: Guard, seconds: float, transport: httpx.BaseTransport | None = None) -> None:
        self._guard = guard
        self._seconds = seconds
        # Connections are pooled by IP address, so a kept one could carry another host's certificate.
        self._transport = transport or httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))

    def get(self, url: httpx.URL, limit: int) -> Reply:
        """Raises `httpx.TransportError` for what another try might mend, else `MastheadError`."""
        *others, last = self._guard.addresses(url)[:4]
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._get_from(address, url, limit)
        return self._get_from(last, url, limit)

    def _get_from(self, address: str, url: httpx.URL, limit: int) -> Reply:
        with _deadline(self._seconds) as trace:
            request = httpx.Request(
                "GET",
                url.copy_with(host=address),
                headers={"Host": url.netloc.decode(), **_HEADERS},
                extensions={
                    "sni_hostname": url.raw_host.decode(),  # the certificate is checked against it too
                    "timeout": httpx.Timeout(self._seconds).as_dict(),
                    "trace": trace,
                },
            )
            with closing(self._transport.handle_request(request)) as response:
                body = _body(response, limit) if response.is_success else b""
        # Twice: a server may compress a file that is itself compressed.
        body = inflated(inflated(body, limit), limit)
        return Reply(url, response.status_code, response.headers, response.charset_encoding, body)


def _body(response: httpx.Response, limit: int) -> bytes:
    """As it was sent, since httpx would unpack it without a bound."""
    kind = response.headers.get("content-type", "").lower()
    if kind.startswith(_NOT_DOCUMENTS):
        raise MastheadError(f"it is {kind.partition(';')[0]}, not a page")
    body = bytearray()
    assert isinstance(response.stream, httpx.SyncByteStream)
    for chunk in response.stream:
        body += chunk
        if len(body) > limit:
            raise too_large(limit)
    return bytes(body)


@contextmanager
def _deadline(seconds: float) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """A trace hook that cuts the connection when time is up.

    httpx's own timeouts are for each read, so a server that sends a byte now and then never trips them.
    """
    expired = threading.Event()

    def cut(connection: socket.socket) -> None:
        expired.set()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A duplicate, because TLS takes the original socket over.
            connection = stack.enter_context(details["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(seconds, cut, [connection])
            stack.callback(timer.cancel)
            timer.start()

    with ExitStack() as stack:
        try:
            yield trace
        except httpx.TransportError:
            if not expired.is_set():
                raise
    if expired.is_set():
        raise httpx.ReadTimeout("timed out")
