"""Finds every use of the few strings that may be listed."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.kernels.compiling import inlined, kernel
from masthead.mining.words.corpus import Corpus, Shard
from masthead.mining.words.counting import extend_unit, laid_out
from masthead.mining.words.units import BREAK, JOINT_MASK
from masthead.text.folding import HASH_SEED

_SIEVE_BITS = 18
_PLACES_A_USE = 8
_NONE = -1


class _Heads(NamedTuple):
    """An open-addressing table of every way in which a string starts."""

    hashes: NDArray[np.uint64]
    strings: NDArray[np.int32]
    """The one that ends there, if any."""
    sieve: NDArray[np.bool_]
    """Marks lone units and the first two of longer strings, which turns most places away without a search."""


def find_uses(strings: pl.DataFrame, corpus: Corpus) -> list[Held[pl.DataFrame]]:
    """For each shard, a row for each use in order: the `string`'s number, its `place`, and its `text`."""
    units, starts = laid_out(strings)
    slots = 4 << len(units).bit_length()
    heads = _Heads(
        np.zeros(slots, np.uint64), np.full(slots, _NONE, np.int32), np.zeros(1 << _SIEVE_BITS, np.bool_)
    )
    _enter(units, starts, heads)
    return list(
        corpus.spread(partial(_uses_in, heads, corpus.spill), corpus.shards, "Finding the words' uses")
    )


def _uses_in(heads: _Heads, spill: Spill, shard: Shard, _: Work) -> Held[pl.DataFrame]:
    units, starts, _rows = shard.load()
    uses = np.empty((3, len(units) // _PLACES_A_USE), np.uint32)
    while (found := _match(units, starts, heads, uses)) > uses.shape[1]:
        uses = np.empty((3, found), np.uint32)
    return spill.hold(pl.DataFrame(dict(zip(("string", "place", "text"), uses[:, :found], strict=True))))


@inlined
def _mesh(state: np.uint64) -> np.uint64:
    return state >> np.uint64(64 - _SIEVE_BITS)


@inlined
def _slot_of(hashes: NDArray[np.uint64], state: np.uint64) -> np.uint64:
    mask = np.uint64(len(hashes) - 1)
    slot = state & mask
    while hashes[slot] and hashes[slot] != state:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _enter(units: NDArray[np.uint32], starts: NDArray[np.int64], heads: _Heads) -> None:
    hashes, strings, sieve = heads
    for string in range(len(starts) - 1):
        first, last, state = starts[string], starts[string + 1], HASH_SEED
        for at in range(first, last):
            state = extend_unit(state, units[at], at == first)
            hashes[_slot_of(hashes, state)] = state
            sieve[_mesh(state)] |= at == min(first + 1, last - 1)
        strings[_slot_of(hashes, state)] = string


@kernel
def _match(
    units: NDArray[np.uint32], starts: NDArray[np.int64], heads: _Heads, uses: NDArray[np.uint32]
) -> int:
    """How many uses there are, even if `uses` has no room for all."""
    hashes, strings, sieve = heads
    found = 0
    for text in range(len(starts) - 1):
        for place in range(starts[text], starts[text + 1]):
            state, at = extend_unit(HASH_SEED, units[np.uint64(place)], True), place + 1
            if not sieve[_mesh(state)] | sieve[_mesh(extend_unit(state, units[np.uint64(at)], False))]:
                continue
            slot = _slot_of(hashes, state)
            while hashes[slot]:
                if strings[slot] != _NONE:
                    if found < uses.shape[1]:
                        uses[0, found], uses[1, found], uses[2, found] = strings[slot], place, text
                    found += 1
                if units[at] & JOINT_MASK <= BREAK:
                    break
                state, at = extend_unit(state, units[at], False), at + 1
                slot = _slot_of(hashes, state)
    return found
