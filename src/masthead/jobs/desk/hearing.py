"""Collecting what a job says aloud, for whoever asked for that job, while other threads run other jobs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from masthead import notes


class Said(NamedTuple):
    notes: list[str]
    warnings: list[str]


_listener: ContextVar[Said | None] = ContextVar("listener", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if (said := _listener.get()) is None:
        return True
    kept = said.warnings if record.levelno >= logging.WARNING else said.notes
    if record.getMessage() not in kept:
        kept.append(record.getMessage())
    return False


notes.logger.addFilter(_divert)


@contextmanager
def heard() -> Iterator[Said]:
    """This thread's notes and warnings go to the lists, each once, and no longer to the log."""
    token = _listener.set(said := Said([], []))
    try:
        yield said
    finally:
        _listener.reset(token)
