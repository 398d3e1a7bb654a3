"""Collecting what a job says aloud, for whoever asked for that job, while other threads run other jobs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from masthead import notes

_listener: ContextVar[tuple[list[str], int] | None] = ContextVar("listener", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if (listener := _listener.get()) is None:
        return True
    said, least = listener
    if record.levelno >= least and record.getMessage() not in said:
        said.append(record.getMessage())
    return False


notes.logger.addFilter(_divert)


@contextmanager
def heard(least: int = logging.INFO) -> Iterator[list[str]]:
    """This thread's notes go to the list, each once, and no longer to the log."""
    said: list[str] = []
    token = _listener.set((said, least))
    try:
        yield said
    finally:
        _listener.reset(token)
