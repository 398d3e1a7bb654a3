"""Sizes of memory: as users write them, and as the machine has them."""

import re
from contextlib import suppress
from pathlib import Path

from masthead.errors import MastheadError

_LEAST = 5 * 10**8
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([mgt])(i?)b?\s*", re.IGNORECASE)


def read_size(size: str | int) -> int:
    """Bytes, from a number of them or from a text such as `8GB`, `1.5 g` or `512MiB`."""
    if isinstance(size, str) and (found := _SIZE.fullmatch(size)):
        size = int(float(found[1]) * (1024 if found[3] else 1000) ** (2 + "mgt".index(found[2].lower())))
    if not isinstance(size, int) or size < _LEAST:
        raise MastheadError("--memory takes a size with its unit, such as 8GB, of at least 500MB.")
    return size


def require_memory(needed: float, budget: int | None, subject: str) -> None:
    """Refuse work that cannot be done in parts, and would outgrow the budget, or else the machine."""
    if needed > _LEAST and needed > (room := budget or _machine_memory()):
        limit = f"--memory is {room / 1e9:.1f} GB" if budget else f"{room / 1e9:.1f} GB is free"
        raise MastheadError(
            f"{subject} needs about {needed / 1e9:.1f} GB of memory, and {limit}. "
            "Give it fewer rows or columns, or set --memory higher."
        )


def _machine_memory() -> int:
    """What this process could take in all: what it has, and what is free, within a container's limit."""
    import psutil

    room = int(psutil.virtual_memory().available + psutil.Process().memory_info().rss)
    with suppress(OSError, ValueError):  # no container, or `max`
        room = min(room, int(Path("/sys/fs/cgroup/memory.max").read_text("ascii")))
    return room
