"""Listening: on this machine alone, unless there is a token."""

import socket

import uvicorn
from fastapi import FastAPI

from masthead.errors import MastheadError
from masthead.web.guard import is_loopback

SHORTEST_TOKEN = 16
_SECONDS_TO_FINISH = 5
_SECONDS_IDLE = 75
"""Longer than clients and proxies keep a connection, so that none sends on one that is being closed."""


def check_access(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise MastheadError(
            f"Other machines could reach --host {host!r}, so it needs a token. "
            "Set MASTHEAD_TOKEN, or give --token."
        )
    if token is not None and (len(token) < SHORTEST_TOKEN or token != token.strip()):
        raise MastheadError(f"A --token needs at least {SHORTEST_TOKEN} characters, and no spaces round it.")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # TypeError is what a name that cannot be encoded raises
        raise MastheadError(
            f"Cannot listen on {host}, port {port}: {error}. See --host and --port."
        ) from error
    # asyncio turns Nagle's algorithm off only on a socket that says it is TCP. Left on, it adds 40 ms a call.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_of(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=_SECONDS_IDLE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)
