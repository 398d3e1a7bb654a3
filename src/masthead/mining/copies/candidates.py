"""From sketches to each row's options: the few earlier rows that are worth comparing with it in full.

Rows are stored in the archive's order. A row's rank is its place in the order of precedence.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import prefetch
from masthead.mining.copies.sketches import PLACES, Method, agreement

ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1
OPTIONS = 4
_OFFER_BITS = ROW_BITS + 7
"""An offer is a row of a part, then how many places agree, then the earlier row's rank, inverted."""
MOST_ROWS_A_PART = 1 << 63 - _OFFER_BITS
_NEIGHBOURS = 3
_LOOK_AHEAD = 16
_CACHED_WORDS = 1 << 16
"""Up to this size a finer sieve costs nothing, as it stays in a core's cache."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BYTES_A_ROW = 16
_BYTES_A_SHARED_KEY = PLACES + 56
_TASKS_IN_THE_BUDGET = 6


class Sketched(NamedTuple):
    """The sketches of one part."""

    places: Held[NDArray[Any]]
    keys: Held[NDArray[Any]]
    """Band after band."""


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


def find_options(
    parts: Sequence[Sketched], ranks: NDArray[np.int32], method: Method, work: Work, spill: Spill
) -> NDArray[np.int32]:
    """For each rank, the ranks of its options, likeliest first and then -1. A rank of -1 takes no part.

    Each band offers a row at most one, so a huge family costs no more a row. A band that is too large for
    the budget is done in slices of its keys, which changes no offer.
    """
    slices = 1 + len(ranks) * _BYTES_A_SHARED_KEY * _TASKS_IN_THE_BUDGET // work.budget
    task = partial(_offers_of_band, parts, spill.hold(ranks), method.fewest_agreeing, slices, spill)
    shares = [(band, number) for band in range(method.bands) for number in range(slices)]
    memory = len(ranks) * (_BYTES_A_ROW + _BYTES_A_SHARED_KEY // slices)
    offers = list(zip(*work.spread(task, shares, "Pairing alike texts", memory), strict=True))
    options, done = np.full((len(ranks), OPTIONS), -1, np.int32), 0
    for part, (rows, best) in zip(parts, work.spread(_best_offers, offers), strict=True):
        options[ranks[done + rows]] = best
        done += len(part.places)
    for held in offers[0]:
        held.discard()
    return options


def _offers_of_band(
    parts: Sequence[Sketched],
    held_ranks: Held[NDArray[Any]],
    fewest_agreeing: int,
    slices: int,
    spill: Spill,
    share: tuple[int, int],
    _: Work,
) -> list[Held[NDArray[Any]]]:
    """The offers to each part's rows."""
    band, number = share
    sizes = [len(part.places) for part in parts]
    loaded = [part.keys.within(band * n, band * n + n).load() for part, n in zip(parts, sizes, strict=True)]
    keys, ranks = loaded[0] if len(parts) == 1 else np.concatenate(loaded), held_ranks.load()
    del loaded
    words = max(len(keys) // slices // 4, min(len(keys), _CACHED_WORDS - 1))
    seen = np.zeros(1 << words.bit_length(), np.uint64)
    sieved = np.empty(len(keys), np.uint32)
    rows = sieved[: _shared_keys(keys, ranks, slices, number, seen, sieved)].astype(np.int64)
    del seen, sieved
    keys, ranks = keys[rows], ranks[rows]

    firsts = np.cumsum([0, *sizes])
    bounds, places = rows.searchsorted(firsts), np.empty((len(rows), PLACES), np.uint8)
    for part, first, (start, stop) in zip(parts, firsts, pairwise(bounds), strict=False):
        rows[start:stop] -= first
        places[start:stop] = part.places.load(rows[start:stop])
    by_rank = sorting(ranks)
    offers = np.full(len(rows), -1, np.int64)
    _make_offers(by_rank[sorting(keys[by_rank])], keys, ranks, places, fewest_agreeing, offers)
    made = np.flatnonzero(offers >= 0)
    held = spill.hold(rows[made] << _OFFER_BITS | offers[made])
    return [held.within(*span) for span in pairwise(made.searchsorted(bounds))]


def sorting(values: NDArray[np.int32] | NDArray[np.uint32]) -> NDArray[np.int64]:
    """A stable `argsort` of values that are not negative, by NumPy's far quicker `sort`."""
    packed = values.astype(np.uint64) << ROW_BITS | np.arange(len(values), dtype=np.uint64)
    packed.sort()
    return packed.view(np.int64) & ROW_MASK


@kernel
def _shared_keys(
    keys: NDArray[np.uint32],
    ranks: NDArray[np.int32],
    slices: int,
    number: int,
    seen: NDArray[np.uint64],
    rows: NDArray[np.uint32],
) -> int:
    """Write every row whose key is in the slice and may occur twice; return how many.

    Most keys occur once, and this sieve is cheaper than sorting them. A word of `seen` has 32 bits for
    "seen" and, above them, 32 for "seen again".
    """
    mask, half = np.uint64(len(seen) - 1), np.uint64(32)
    inside = found = np.uint64(0)
    for row in range(len(keys)):
        rows[inside] = row
        inside += np.uint64((ranks[row] >= 0) & (np.int64(keys[row]) * slices >> 32 == number))
    for row in rows[:inside]:
        word, bits = _in_sieve(np.uint64(keys[row]), mask)
        seen[word] |= (seen[word] & bits) << half | bits
    for row in rows[:inside]:
        word, bits = _in_sieve(np.uint64(keys[row]), mask)
        rows[found] = row
        found += np.uint64(seen[word] >> half & bits == bits)
    return np.int64(found)  # type: ignore[return-value]


@inlined
def _in_sieve(key: np.uint64, mask: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The key's word, and its two bits there."""
    one = np.uint64(1)
    return key >> np.uint64(5) & mask, one << (key & np.uint64(31)) | one << (key * _MIXER >> np.uint64(59))


@kernel
def _make_offers(
    order: NDArray[np.int64],
    keys: NDArray[np.uint32],
    ranks: NDArray[np.int32],
    places: NDArray[np.uint8],
    fewest_agreeing: int,
    offers: NDArray[np.int64],
) -> None:
    """Offer each row the most alike among its key's first row and the few just before it."""
    first = 0
    for at in range(1, len(order)):
        ahead = order[min(at + _LOOK_AHEAD, len(order) - 1)]
        prefetch(places, ahead)
        prefetch(keys, ahead)
        prefetch(ranks, ahead)
        row = order[at]
        if keys[row] != keys[order[first]]:
            first = at
            continue
        most, best, nearest = fewest_agreeing - 1, -1, max(first, at - _NEIGHBOURS - 1)
        for earlier in range(nearest, at):
            other = order[first if earlier == nearest else earlier]
            agreeing = agreement(places, row, other)
            if agreeing > most:
                most, best = agreeing, other
        if best >= 0:
            offers[row] = most << ROW_BITS | ROW_MASK - ranks[best]


def _best_offers(
    offers: Sequence[Held[NDArray[Any]]], _: Work
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Those rows of a part that were made an offer, and their options."""
    merged = np.concatenate([held.load() for held in offers])
    merged.sort()
    rows, options = np.empty(len(merged), np.int64), np.empty((len(merged), OPTIONS), np.int32)
    found = _take_best(merged, rows, options)
    return rows[:found].copy(), options[:found].copy()


@kernel
def _take_best(offers: NDArray[np.int64], rows: NDArray[np.int64], options: NDArray[np.int32]) -> int:
    found, taken, last = 0, 0, -1
    for offer in offers[::-1]:
        if offer >> _OFFER_BITS != last >> _OFFER_BITS:
            rows[found], taken = offer >> _OFFER_BITS, 0
            for option in range(OPTIONS):
                options[found, option] = -1
            found += 1
        if offer != last and taken < OPTIONS:
            options[found - 1, taken] = ROW_MASK - (offer & ROW_MASK)
            taken += 1
        last = offer
    return found
