"""What a job says aloud while it works.

Notes are records of the `masthead` logger. The command line prints them all to stderr. In Python,
warnings are shown by default and the rest after `logging.basicConfig(level="INFO")`.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Kept = TypeVar("Kept")


class Tally(NamedTuple):
    number: int
    sentence: Callable[[int], str]
    is_warning: bool


Tallies = dict[str, Tally]

logger = logging.getLogger("masthead")
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)
_gathered: ContextVar[Tallies | None] = ContextVar("gathered", default=None)


def tell(message: str) -> None:
    """Say what was decided on the user's behalf."""
    tally(message, 1, lambda _: message)


def warn(message: str) -> None:
    """Say something that changes how far the result can be trusted."""
    tally(message, 1, lambda _: message, is_warning=True)


def tally(topic: str, number: int, sentence: Callable[[int], str], *, is_warning: bool = False) -> None:
    """Say a sentence about a number. The parts of an archive add up theirs by `topic`, and say it once."""
    if (gathered := _gathered.get()) is not None:
        add_up(gathered, {topic: Tally(number, sentence, is_warning)})
    elif is_warning and (held := _held.get()) is not None:
        held.append(sentence(number))
    else:
        logger.log(logging.WARNING if is_warning else logging.INFO, sentence(number))


def add_up(total: Tallies, more: Tallies) -> None:
    """The first sentence on a topic stands, and with it the first example."""
    for topic, each in more.items():
        first = total.get(topic, each._replace(number=0))
        total[topic] = first._replace(number=first.number + each.number)


def say(tallies: Tallies) -> None:
    for topic, each in tallies.items():
        tally(topic, each.number, each.sentence, is_warning=each.is_warning)


@contextmanager
def gathered() -> Iterator[Tallies]:
    """Collect this thread's notes, unsaid, to be added to those of other parts."""
    yield from _keeping(_gathered, Tallies())


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings, unsaid, for a job that reports them in its own way."""
    yield from _keeping(_held, list[str]())


def _keeping(variable: ContextVar[Kept | None], kept: Kept) -> Iterator[Kept]:
    token = variable.set(kept)
    try:
        yield kept
    finally:
        variable.reset(token)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
