"""From sketches to the few pairs of rows that are worth comparing in full.

A pair is one integer: the later row in its high half, the earlier in its low half.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import prefetch
from masthead.mining.copies.sketches import Sketches, agreement

ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1
_NEIGHBOURS = 3
_LOOK_AHEAD = 16


def first_equal(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    """For each row, the first with the same hash. A hash of 0 equals no other."""
    first = np.arange(len(hashes))
    _find_first(hashes, np.full(1 << (2 * len(hashes)).bit_length(), -1, np.int32), first)
    return first


@kernel
def _find_first(hashes: NDArray[np.uint64], slots: NDArray[np.int32], first: NDArray[np.int64]) -> None:
    mask = len(slots) - 1
    for row in range(len(hashes)):
        if hashes[row]:
            slot = np.int64(hashes[row]) & mask
            while slots[slot] >= 0 and hashes[slots[slot]] != hashes[row]:
                slot = slot + 1 & mask
            if slots[slot] < 0:
                slots[slot] = row
            first[row] = slots[slot]


def likely_pairs(
    sketches: Sketches, rows: NDArray[np.int64], fewest_agreeing: int, work: Work
) -> NDArray[np.int64]:
    """Sorted pairs among `rows`. Each band gives a row at most one, so a huge family costs no more a row."""
    task = partial(_pairs_of_band, sketches.places, rows, fewest_agreeing)
    pairs = np.concatenate(list(work.map(task, list(sketches.keys), "Pairing alike texts")))
    pairs.sort()
    return pairs[np.diff(pairs, prepend=-1) != 0]


def _pairs_of_band(
    places: NDArray[np.uint8], rows: NDArray[np.int64], fewest_agreeing: int, keys: NDArray[np.uint32]
) -> NDArray[np.int64]:
    entries = np.empty(len(rows), np.int64)
    shared = entries[
        : _shared_keys(keys, rows, np.zeros(1 << (len(rows) // 4).bit_length(), np.uint64), entries)
    ]
    shared.sort()
    pairs = np.empty(len(shared), np.int64)
    return pairs[: _pair_up(shared, places, fewest_agreeing, pairs)].copy()


@kernel
def _shared_keys(
    keys: NDArray[np.uint32], rows: NDArray[np.int64], seen: NDArray[np.uint64], entries: NDArray[np.int64]
) -> int:
    """Write key and row for every key that may occur twice; return how many.

    Most keys occur once, and this sieve is cheaper than sorting them. A word of `seen` has 32 bits for
    "seen" and, above them, 32 for "seen again".
    """
    mask, half, one = np.uint64(len(seen) - 1), np.uint64(32), np.uint64(1)
    for row in rows:
        key = np.uint64(keys[np.uint64(row)])
        word, bit = key >> np.uint64(5) & mask, one << (key & np.uint64(31))
        seen[word] |= (seen[word] & bit) << half | bit
    found = np.uint64(0)
    for row in rows:
        key = np.uint64(keys[np.uint64(row)])
        entries[found] = np.int64(key << half) | row
        found += seen[key >> np.uint64(5) & mask] >> half + (key & np.uint64(31)) & one
    return np.int64(found)  # type: ignore[return-value]


@kernel
def _pair_up(
    entries: NDArray[np.int64], places: NDArray[np.uint8], fewest_agreeing: int, pairs: NDArray[np.int64]
) -> int:
    """Pair each row with the most alike among its key's first row and the few just before it."""
    found = first = 0
    for at in range(1, len(entries)):
        prefetch(places, entries[min(at + _LOOK_AHEAD, len(entries) - 1)] & ROW_MASK)
        if entries[at] >> ROW_BITS != entries[first] >> ROW_BITS:
            first = at
            continue
        row, most, best = entries[at] & ROW_MASK, fewest_agreeing - 1, -1
        nearest = max(first, at - _NEIGHBOURS - 1)
        for earlier in range(nearest, at):
            other = entries[first if earlier == nearest else earlier] & ROW_MASK
            agreeing = agreement(places, row, other)
            if agreeing > most:
                most, best = agreeing, other
        pairs[found] = row << ROW_BITS | best
        found += best >= 0
    return found


def components(pairs: NDArray[np.int64], rows: int) -> NDArray[np.int64]:
    """For each row, the first row that a chain of pairs links it to."""
    parents = np.arange(rows)
    _link(pairs, parents)
    return parents


@inlined
def root_of(parents: NDArray[np.int64], row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _link(pairs: NDArray[np.int64], parents: NDArray[np.int64]) -> None:
    for pair in pairs:
        one, other = root_of(parents, pair >> ROW_BITS), root_of(parents, pair & ROW_MASK)
        parents[max(one, other)] = min(one, other)
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
