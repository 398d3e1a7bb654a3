import socket

import pytest


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """These tests run on mocks alone, so any look-up or connection is a fault."""

    def refuse(*arguments, **_):
        pytest.fail(f"The network was used: {arguments}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
