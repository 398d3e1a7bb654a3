"""UTF-8 to folded characters, and the hash that everything made of them is known by."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.kernels.compiling import inlined, kernel
from masthead.text.alphabet import (
    CODE_BITS,
    CODE_MASK,
    COMBINES,
    FIRST_TAG,
    IDEOGRAPH,
    INVISIBLE,
    KIND_SHIFT,
    PUNCTUATION,
    SEVERAL,
    TABLE_SIZE,
    Alphabet,
    alphabet,
)
from masthead.text.utf8 import Utf8, map_texts

# Model files depend on the hash: these never change.
HASH_SEED = np.uint64(0x6D61737468656164)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inlined
def extend_hash(state: np.uint64, value: np.integer) -> np.uint64:
    mixed = (state ^ np.uint64(value)) * _MULTIPLIER
    return mixed ^ (mixed >> _HALF)


@inlined
def fold(
    data: NDArray[np.uint8],
    start: int,
    stop: int,
    letters: Alphabet,
    folded: NDArray[np.uint32],
    origins: NDArray[np.int64] | None,
) -> int:
    """Write the folded characters of `data[start:stop]` and a closing space; return how many, without it.

    `folded` needs room for a character a byte, and one more. `origins` gets where each one began.
    """
    length = np.uint64(0)
    at = np.uint64(start)
    one = np.uint64(1)  # Unsigned indices spare numba's check for negative ones.
    while at < np.uint64(stop):
        if origins is not None:
            origins[length] = at
        code = np.uint64(data[at])
        at += one
        if code < 0x80:
            folded[length] = letters.folded[code]
            length += one
            continue
        second = np.uint64(data[at] & 0x3F)
        if code >> 4 == 0xE:
            code = np.uint64((code & 0x0F) << 12 | second << 6 | data[at + one] & 0x3F)
            at += np.uint64(2)
        elif code < 0xE0:
            code = np.uint64((code & 0x1F) << 6 | second)
            at += one
        else:
            third, fourth = data[at + one] & 0x3F, data[at + np.uint64(2)] & 0x3F
            code = np.uint64((code & 0x07) << 18 | second << 12 | third << 6 | fourth)
            at += np.uint64(3)

        if code < TABLE_SIZE:
            character = np.int64(letters.folded[code])
        else:
            character = (IDEOGRAPH if code < FIRST_TAG else INVISIBLE) << KIND_SHIFT | np.int64(code)
        kind = character >> KIND_SHIFT
        if kind == SEVERAL:
            first = length
            for place in range(letters.expansions.shape[1]):
                if letters.expansions[character & CODE_MASK, place]:
                    folded[length] = letters.expansions[character & CODE_MASK, place]
                    if origins is not None:
                        origins[length] = origins[first]
                    length += one
        elif kind != INVISIBLE and not (
            character & COMBINES and length and _compose(letters, folded, length - one, character)
        ):
            folded[length] = character & ~COMBINES
            length += one
    folded[length] = 0
    if origins is not None:
        origins[length] = stop
    return np.int64(length)  # type: ignore[return-value]


@inlined
def _compose(letters: Alphabet, folded: NDArray[np.uint32], base: np.uint64, accent: np.int64) -> bool:
    pair = np.int64(folded[base] & CODE_MASK) << CODE_BITS | accent & CODE_MASK
    low, high = 0, len(letters.pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        if letters.pairs[middle] < pair:
            low = middle + 1
        else:
            high = middle
    if letters.pairs[low] != pair or letters.composed[low] >> KIND_SHIFT == SEVERAL:
        return False
    folded[base] = letters.composed[low] & ~COMBINES
    return True


def fingerprints(texts: pl.Series, work: Work) -> NDArray[np.uint64]:
    """A hash of each text that ignores case, width, spacing and punctuation. 0 where nothing else is left."""
    return np.concatenate(list(map_texts(chunk_fingerprints, texts, work, "Looking for copies")))


def chunk_fingerprints(texts: Utf8) -> NDArray[np.uint64]:
    hashes = np.empty(len(texts), np.uint64)
    _fingerprint(texts.data, texts.starts, alphabet(), np.empty(texts.longest + 1, np.uint32), hashes)
    return hashes


@kernel
def _fingerprint(
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
    letters: Alphabet,
    folded: NDArray[np.uint32],
    hashes: NDArray[np.uint64],
) -> None:
    for row in range(len(hashes)):
        state = HASH_SEED
        for at in range(fold(data, starts[row], starts[row + 1], letters, folded, None)):
            extended = extend_hash(state, folded[at])
            state = extended if folded[at] >> KIND_SHIFT > PUNCTUATION else state
        hashes[row] = state ^ HASH_SEED
