"""What is sent, for each place in a text, to the partition that counts the strings which start there.

A record is a run of 32-bit cells: the text and its period, the account and the record's size, the unit
before, the units as far as a string can reach, and the unit after. Either end of a text stands as 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.mining.words.units import JOINT_BITS, JOINT_MASK, OPENING

TEXT, OWNER, BEFORE = 3, 2, 1
"""How far before a record's first unit the other cells lie."""
OTHER_CELLS = 4

PERIOD_BITS = 5
PERIOD_MASK = (1 << PERIOD_BITS) - 1
SIZE_BITS = 6
SIZE_MASK = (1 << SIZE_BITS) - 1
ACCOUNT_BITS = 32 - SIZE_BITS


class Records(NamedTuple):
    """Those of one partition."""

    cells: NDArray[np.uint32]
    places: NDArray[np.uint32]
    """The cell of each record's first unit."""
    groups: NDArray[np.int64]
    """The records that start with the partition's unit `i` are at `places[groups[i]:groups[i + 1]]`."""

    @classmethod
    def of(cls, parcels: Sequence[NDArray[np.uint32]], roots: range) -> "Records":
        """`roots` are the units that the records may start with."""
        cells = np.concatenate([np.empty(0, np.uint32), *parcels])
        found, places = np.empty((2, len(cells) // (OTHER_CELLS + 1)), np.uint32)
        groups = np.zeros(len(roots) + 2, np.int64)
        _group(cells, roots.start, found, np.empty_like(found), places, groups)
        return cls(cells, places[: groups[-1]], groups[:-1])


@inlined
def write_record(
    units: NDArray[np.uint32],
    first: int,
    last: int,
    text: int,
    account: int,
    cells: NDArray[np.uint32],
    at: int,
) -> None:
    """The record of `units[first:last]`, from `cells[at]` on."""
    joint, before, after = units[np.uint64(first)] & JOINT_MASK, units[first - 1], units[np.uint64(last)]
    at += TEXT
    cells[np.uint64(at - TEXT)] = text
    cells[np.uint64(at - OWNER)] = account << SIZE_BITS | last - first + OTHER_CELLS
    cells[np.uint64(at - BEFORE)] = (before >> JOINT_BITS << JOINT_BITS | joint) * (joint != OPENING)
    for step in range(last - first):
        cells[np.uint64(at + step)] = units[np.uint64(first + step)]
    cells[np.uint64(at + last - first)] = after * (after & JOINT_MASK != OPENING)


@kernel
def _group(
    cells: NDArray[np.uint32],
    first_root: int,
    found: NDArray[np.uint32],
    roots: NDArray[np.uint32],
    places: NDArray[np.uint32],
    groups: NDArray[np.int64],
) -> None:
    """A counting sort. On the way, texts are numbered afresh, so that there are no more than records."""
    count, place, texts, previous = 0, TEXT, -1, np.int64(-1)
    while place < len(cells):
        text = np.int64(cells[place - TEXT])
        texts += text != previous
        previous = text
        cells[place - TEXT] = texts << PERIOD_BITS | text & PERIOD_MASK
        found[count], roots[count] = place, (cells[place] >> JOINT_BITS) - first_root
        groups[roots[count] + 2] += 1
        count += 1
        place += cells[place - OWNER] & SIZE_MASK
    for root in range(1, len(groups)):
        groups[root] += groups[root - 1]
    for at in range(count):
        places[groups[roots[at] + 1]] = found[at]
        groups[roots[at] + 1] += 1
