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
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.units import BREAK, INSIDE, JOINT_BITS, JOINT_MASK, OPENING
from masthead.text.folding import HASH_SEED, extend_hash

_FACTS = ("first", "uses", "length", "width", "inside", "left_top", "right_top")
_LOOK_AHEAD = 16


class Scope(NamedTuple):
    longest: int
    """In units."""
    least: int
    """The fewest uses of a string that is counted."""
    period_starts: NDArray[np.int64]
    """The first row of each period, and the number of rows."""


class _Strings(NamedTuple):
    hashes: NDArray[np.uint64]
    facts: NDArray[np.uint32]
    texts: NDArray[np.uint32]
    entropies: NDArray[np.float32]


def count_strings(corpus: Corpus, scope: Scope, partition: slice) -> pl.DataFrame:
    """A row for each string that starts with one of the partition's units.

    It stands at `corpus.places[first:first + uses]`, and has `length` units of `width` in all. `texts` has,
    for each period, how many hold it. `inside` of its uses start within a word. On either side, `top` is
    the count of the commonest unit joined to it. `entropy` is that of its neighbours, those across
    punctuation too, which gives away the clauses of a template. A text's end counts as a new one each time.
    """
    groups = corpus.groups[partition.start : partition.stop + 1]
    places = corpus.places[groups[0] : groups[-1]]
    # A place brings its row along, below it, so that sorting moves one array.
    entries = places.astype(np.int64) << 31 | corpus.rows(places)
    room = len(places) * scope.longest // scope.least + 1
    strings = _Strings(
        np.empty(room, np.uint64),
        np.empty((room, len(_FACTS)), np.uint32),
        np.empty((room, len(scope.period_starts) - 1), np.uint32),
        np.empty((room, 2), np.float32),
    )
    found = _descend(
        corpus.units,
        corpus.widths,
        groups - groups[0],
        scope,
        entries,
        np.empty((3, len(places)), np.int64),
        np.zeros(len(corpus.widths) << JOINT_BITS, np.uint32),
        np.empty((len(places) // scope.least + 1, 5), np.int64),
        strings,
    )
    places[:] = entries >> 31
    return pl.DataFrame(
        {
            "hash": strings.hashes[:found],
            **dict(zip(_FACTS, strings.facts[:found].T, strict=True)),
            "texts": strings.texts[:found].copy(),
            "left_entropy": strings.entropies[:found, 0],
            "right_entropy": strings.entropies[:found, 1],
        }
    ).with_columns(pl.col("first") + int(groups[0]))


@inlined
def _tally(
    keys: NDArray[np.int64], uses: int, tallies: NDArray[np.uint32], distinct: NDArray[np.int64]
) -> tuple[int, int, float]:
    """Count the keys, of which 0 is a text's end: how many kinds, the top count, and their entropy."""
    kinds = 0
    for at in range(uses):
        key = np.uint64(keys[at])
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
    units: NDArray[np.uint32],
    widths: NDArray[np.uint8],
    groups: NDArray[np.int64],
    scope: Scope,
    entries: NDArray[np.int64],
    scratch: NDArray[np.int64],
    tallies: NDArray[np.uint32],
    stack: NDArray[np.int64],
    strings: _Strings,
) -> int:
    keys, distinct, moved = scratch[0], scratch[1], scratch[2]
    hashes, facts, texts, entropies = strings
    period_starts = scope.period_starts
    found = pending = 0
    for root in range(len(groups) - 1):
        if groups[root + 1] - groups[root] >= scope.least:
            stack[pending, 0], stack[pending, 1] = groups[root], groups[root + 1] - groups[root]
            stack[pending, 2], stack[pending, 3], stack[pending, 4] = 1, 0, np.int64(HASH_SEED)
            pending += 1
    while pending:
        pending -= 1
        first, uses, length = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        inside = 0
        for at in range(uses):
            prefetch(units, np.uint64(entries[min(first + at + _LOOK_AHEAD, len(entries) - 1)] >> 31))
            place = entries[first + at] >> 31
            joint = units[place] & JOINT_MASK
            inside += joint == INSIDE
            keys[at] = 0 if joint == OPENING else units[place - 1] >> JOINT_BITS << JOINT_BITS | joint
        kinds, left_top, left_entropy = _tally(keys, uses, tallies, distinct)
        for at in range(kinds):
            tallies[distinct[at]] = 0
        if left_top == uses and length > 1:
            continue

        newest = units[(entries[first] >> 31) + length - 1]
        state = extend_unit(np.uint64(stack[pending, 4]), newest, length == 1)
        width = stack[pending, 3] + widths[newest >> JOINT_BITS]
        for period in range(texts.shape[1]):
            texts[found, period] = 0
        period, previous = 0, -1
        for at in range(uses):
            row = entries[first + at] & 0x7FFFFFFF
            while row >= period_starts[period + 1]:
                period += 1
            texts[found, period] += row != previous
            previous = row
            following = units[(entries[first + at] >> 31) + length]
            keys[at] = 0 if following & JOINT_MASK == OPENING else following
        kinds, right_top, right_entropy = _tally(keys, uses, tallies, distinct)
        hashes[found], entropies[found, 0], entropies[found, 1] = state, left_entropy, right_entropy
        for column, fact in enumerate((first, uses, length, width, inside, left_top, right_top)):
            facts[found, column] = fact
        found += 1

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
            # The split is stable, so every group's rows stay in order.
            for at in range(uses):
                moved[tallies[keys[at]]] = entries[first + at]
                tallies[keys[at]] += 1
            for at in range(uses):
                entries[first + at] = moved[at]
        for at in range(kinds):
            tallies[distinct[at]] = 0
    return found


@inlined
def extend_unit(state: np.uint64, unit: np.uint32, opening: bool) -> np.uint64:
    """A string's hash with one more unit. How its first unit is joined is no part of it."""
    return extend_hash(state, unit >> JOINT_BITS << JOINT_BITS if opening else unit)
