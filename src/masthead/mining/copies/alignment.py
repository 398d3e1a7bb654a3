"""Two texts side by side: the share of shingles they have in common, and where they differ."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.mining.copies.gaps import KINDS
from masthead.text.shingles import identity, write_shingles

_SLOTS_A_SHINGLE = 3
_NEAR = 3
"""A match behind us, or further than this from where it was expected, must go on for `_PROOF` tokens."""
_PROOF = 2
_MOST_REPEATS = 16


class Scratch(NamedTuple):
    """Room to compare two texts. `shingles` and `twins` have the other text's first, then the row's."""

    shingles: NDArray[np.uint32]
    twins: NDArray[np.int32]
    """Where in the other text the same shingle occurs (next, for its own), or -1."""
    slots: NDArray[np.int32]
    counted: NDArray[np.bool_]
    gaps: NDArray[np.int64]
    """Rows of: where the row's differing tokens start and stop, then the other's."""
    counts: NDArray[np.int64]
    """Of each kind of gap."""

    @classmethod
    def for_texts(cls, longest: int) -> Self:
        both = 2 * longest
        return cls(
            np.empty(both, np.uint32),
            np.empty(both, np.int32),
            np.empty(2 * _SLOTS_A_SHINGLE * both + 1, np.int32),
            np.empty(both, np.bool_),
            np.empty((longest + 1, 4), np.int64),
            np.empty(KINDS, np.int64),
        )


@inlined
def jaccard(row: NDArray[np.uint64], other: NDArray[np.uint64], scratch: Scratch) -> float:
    """The share of their distinct shingles that both have. Fills `scratch.twins`."""
    shingles, twins, slots, counted = scratch.shingles, scratch.twins, scratch.slots, scratch.counted
    both = len(other) + len(row)
    write_shingles(other, 0, len(other), shingles, 0)
    write_shingles(row, 0, len(row), shingles, len(other))
    size = 1
    while size < _SLOTS_A_SHINGLE * both:
        size *= 2
    for slot in range(size):
        slots[slot] = -1
    mask, distinct, common = np.uint64(size - 1), 0, 0
    for step in range(both):
        # The other text goes in backwards, which leaves each shingle's first place in its slot.
        at = np.uint64(len(other) - 1 - step if step < len(other) else step)
        place = shingles[at] & mask
        while slots[place] >= 0 and shingles[np.uint64(slots[place])] != shingles[at]:
            place = place + np.uint64(1) & mask
        twin = slots[place]
        twins[at], counted[at] = twin if twin < len(other) else -1, False
        distinct += twin < 0
        if step < len(other) or twin < 0:
            slots[place] = at
        elif twin < len(other):
            common += not counted[np.uint64(twin)]
            counted[np.uint64(twin)] = True
    return common / distinct


@inlined
def _same(row: NDArray[np.uint64], at: int, other: NDArray[np.uint64], other_at: int) -> bool:
    return bool(identity(row[np.uint64(at)]) == identity(other[np.uint64(other_at)]))


@inlined
def find_gaps(row: NDArray[np.uint64], other: NDArray[np.uint64], other_whole: int, scratch: Scratch) -> int:
    """After `jaccard`: write the stretches between matching tokens to `scratch.gaps`; return how many.

    It follows the texts while they agree and finds its place again by the next shared shingle, so it takes
    linear time and a moved paragraph still matches. The texts may have lost their ends since `jaccard`, when
    the other had `other_whole` tokens.
    """
    twins, gaps = scratch.twins, scratch.gaps
    found = done = other_done = 0
    for at in range(len(row) + 1):
        if at == len(row):
            twin = len(other)
        elif at == done and other_done < len(other) and _same(row, at, other, other_done):
            done, other_done = done + 1, other_done + 1
            continue
        else:
            twin = twins[other_whole + at]
            for _ in range(_MOST_REPEATS):
                if 0 <= twin < other_done and twins[twin] >= 0:
                    twin = twins[twin]
                else:
                    break
            if not 0 <= twin < len(other) or not _is_anchor(row, at, other, twin, done, other_done):
                continue
        stop, other_stop, floor = at, twin, other_done if twin >= other_done else 0
        while stop > done and other_stop > floor and _same(row, stop - 1, other, other_stop - 1):
            stop, other_stop = stop - 1, other_stop - 1
        if stop > done or other_stop > other_done:
            gaps[found, 0], gaps[found, 1] = done, stop
            gaps[found, 2], gaps[found, 3] = other_done, max(other_stop, other_done)
            found += 1
        done, other_done = at + 1, twin + 1
    return found


@inlined
def _is_anchor(
    row: NDArray[np.uint64], at: int, other: NDArray[np.uint64], twin: int, done: int, other_done: int
) -> bool:
    proven = True
    if twin < other_done or abs(twin - other_done - (at - done)) > _NEAR:
        for ahead in range(1, min(_PROOF + 1, len(row) - at)):
            proven &= twin + ahead < len(other) and _same(row, at + ahead, other, twin + ahead)
    return proven
