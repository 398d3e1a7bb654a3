"""What a job says aloud while it works.

Notes are records of the `masthead` logger. The command line prints them all to stderr. In Python,
warnings are shown by default and the rest after `logging.basicConfig(level="INFO")`.
"""

import logging

logger = logging.getLogger("masthead")


def tell(message: str) -> None:
    """Say what was decided on the user's behalf."""
    logger.info(message)


def warn(message: str) -> None:
    """Say something that changes how far the result can be trusted."""
    logger.warning(message)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
