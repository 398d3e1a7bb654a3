"""Counts the strings of one partition, with what stands on either side of each.

The places of a unit are split by the unit that follows, and those groups again, as in a suffix sort.
No string is ever stored: a group of places is the string. A group is split no further once it is too
small, or once the same unit comes before all its places, since it is then only the tail of a longer string.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import prefetch
from masthead.mining.words.records import BEFORE, PERIOD_MASK, TEXT, Records
from masthead.mining.words.units import BREAK, INSIDE, JOINT_BITS, JOINT_MASK
from masthead.text.folding import HASH_SEED, extend_hash

_FACTS = ("first", "uses", "length", "width", "inside", "left_top", "right_top")
_LOOK_AHEAD = 16


class Scope(NamedTuple):
    shortest: int
    longest: int
    """In units."""
    least: int
    """The fewest uses of a string that is counted."""
    periods: int


class _Strings(NamedTuple):
    hashes: NDArray[np.uint64]
    facts: NDArray[np.uint32]
    texts: NDArray[np.uint32]
    entropies: NDArray[np.float32]


def count_strings(records: Records, widths: NDArray[np.uint8], scope: Scope) -> pl.DataFrame:
    """A row for each string that one of the records starts with. This reorders `records.places`.

    It stands at `records.places[first:first + uses]`, and has `length` units of `width` in all. `texts` has,
    for each period, how many hold it. `inside` of its uses start within a word. On either side, `top` is
    the count of the commonest unit joined to it. `entropy` is that of its neighbours, those across
    punctuation too, which gives away the clauses of a template. A text's end counts as a new one each time.
    """
    cells, places, groups = records
    room = len(cells) // scope.least + 1
    strings = _Strings(
        np.empty(room, np.uint64),
        np.empty((room, len(_FACTS)), np.uint32),
        np.empty((room, scope.periods), np.uint32),
        np.empty((room, 2), np.float32),
    )
    found = _descend(
        cells,
        widths,
        groups,
        scope,
        places,
        np.empty((3, len(places) + 1), np.uint32),
        np.zeros(len(widths) << JOINT_BITS, np.uint32),
        np.empty((len(places) // scope.least + 1, 5), np.int64),
        strings,
    )
    return pl.DataFrame(
        {
            "hash": strings.hashes[:found],
            **dict(zip(_FACTS, strings.facts[:found].T, strict=True)),
            "texts": strings.texts[:found].copy(),
            "left_entropy": strings.entropies[:found, 0],
            "right_entropy": strings.entropies[:found, 1],
        }
    )


@inlined
def _tally(
    keys: NDArray[np.uint32], uses: int, tallies: NDArray[np.uint32], distinct: NDArray[np.uint32]
) -> tuple[int, int, float]:
    """Count the keys, of which 0 is a text's end: how many kinds, the top count, and their entropy."""
    kinds = 0
    for at in range(uses):
        key = keys[np.uint64(at)]
        distinct[np.uint64(kinds)] = key
        kinds += tallies[key] == 0
        tallies[key] += 1
    top, crowding = 0, 0.0
    for at in range(kinds):
        count = int(tallies[distinct[at]])
        if distinct[at] & JOINT_MASK > BREAK:
            top = max(top, count)
        if distinct[at] and count > 1:
            crowding += count * np.log(count)
    return kinds, top, np.log(uses) - crowding / uses


@kernel
def _descend(
    cells: NDArray[np.uint32],
    widths: NDArray[np.uint8],
    groups: NDArray[np.int64],
    scope: Scope,
    places: NDArray[np.uint32],
    scratch: NDArray[np.uint32],
    tallies: NDArray[np.uint32],
    stack: NDArray[np.int64],
    strings: _Strings,
) -> int:
    keys, distinct, moved = scratch[0], scratch[1], scratch[2]
    hashes, facts, texts, entropies = strings
    found = pending = 0
    for root in range(len(groups) - 1):
        if groups[root + 1] - groups[root] >= scope.least:
            stack[pending, 0], stack[pending, 1] = groups[root], groups[root + 1] - groups[root]
            stack[pending, 2], stack[pending, 3], stack[pending, 4] = 1, 0, np.int64(HASH_SEED)
            pending += 1
    while pending:
        pending -= 1
        first, uses, length = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        inside, left, unlike = 0, cells[places[first] - BEFORE], 0
        for at in range(uses):
            prefetch(cells, np.uint64(places[np.uint64(min(first + at + _LOOK_AHEAD, len(places) - 1))]))
            place = places[np.uint64(first + at)]
            inside += cells[place] & JOINT_MASK == INSIDE
            keys[np.uint64(at)] = cells[np.uint64(place - BEFORE)]
            unlike |= keys[np.uint64(at)] ^ left
        if length > 1 and not unlike and left & JOINT_MASK > BREAK:
            continue
        kinds, left_top, left_entropy = _tally(keys, uses, tallies, distinct)
        for at in range(kinds):
            tallies[distinct[at]] = 0

        newest = cells[places[first] + length - 1]
        state = extend_unit(np.uint64(stack[pending, 4]), newest, length == 1)
        width = stack[pending, 3] + widths[newest >> JOINT_BITS]
        for period in range(texts.shape[1]):
            texts[found, period] = 0
        previous = np.int64(-1)
        for at in range(uses):
            place = places[np.uint64(first + at)]
            text = np.int64(cells[np.uint64(place - TEXT)])
            texts[np.uint64(found), np.uint64(text & PERIOD_MASK)] += text != previous
            previous = text
            keys[np.uint64(at)] = cells[np.uint64(place + length)]
        kinds, right_top, right_entropy = _tally(keys, uses, tallies, distinct)
        hashes[found], entropies[found, 0], entropies[found, 1] = state, left_entropy, right_entropy
        for column, fact in enumerate((first, uses, length, width, inside, left_top, right_top)):
            facts[found, column] = fact
        found += length >= scope.shortest

        if length < scope.longest and right_top >= scope.least and left_top < uses:
            filled = 0
            for at in range(kinds):
                count = int(tallies[distinct[at]])
                if distinct[at] & JOINT_MASK > BREAK and count >= scope.least:
                    stack[pending, 0], stack[pending, 1], stack[pending, 2] = (
                        first + filled,
                        count,
                        length + 1,
                    )
                    stack[pending, 3], stack[pending, 4] = width, np.int64(state)
                    pending += 1
                tallies[distinct[at]] = filled
                filled += count
            # The split is stable, so every group's texts stay in order.
            for at in range(uses):
                moved[tallies[keys[at]]] = places[np.uint64(first + at)]
                tallies[keys[at]] += 1
            for at in range(uses):
                places[np.uint64(first + at)] = moved[np.uint64(at)]
        for at in range(kinds):
            tallies[distinct[at]] = 0
    return found


@inlined
def extend_unit(state: np.uint64, unit: np.uint32, opening: bool) -> np.uint64:
    """A string's hash with one more unit. How its first unit is joined is no part of it."""
    return extend_hash(state, unit >> JOINT_BITS << JOINT_BITS if opening else unit)


def units_of(strings: pl.DataFrame, records: Records) -> pl.Series:
    """Each string's units as a list, which is all that is kept of it beyond its partition."""
    lengths = strings["length"].to_numpy().astype(np.int64)
    owners = np.repeat(np.arange(len(strings)), lengths)
    shifts = records.places[strings["first"].to_numpy()] - (np.cumsum(lengths) - lengths)
    units = pl.DataFrame({"owner": owners, "units": records.cells[shifts[owners] + np.arange(len(owners))]})
    return units.set_sorted("owner").group_by("owner", maintain_order=True).agg("units")["units"]


def laid_out(strings: pl.DataFrame) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The strings' `units` end to end, and where each string starts."""
    units = strings["units"].explode().to_numpy(writable=True) if len(strings) else np.empty(0, np.uint32)
    return units, np.concatenate([[0], np.cumsum(strings["length"].to_numpy(), dtype=np.int64)])
