"""SimHash: each word's hash votes on 64 bits, and alike texts end up a few bits apart."""

import functools
import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.kernels.compiling import kernel
from masthead.mining.copies.sketches import PLACES, Sketches, exact_hashes
from masthead.text.folding import fingerprints
from masthead.text.shingles import tokenise
from masthead.text.utf8 import Utf8

LOWEST_THRESHOLD = 0.9
"""Six bits. The index has 20 bands for three bits, 84 for six, and would have 286 for ten."""
PARTICLES = list("的地得之了着过所吗呢吧啊呀哇啦嘛么哦")
_BLOCKS_A_KEY = 3
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class SimHash:
    threshold: float = 0.95
    """Three bits."""
    measures_sketches = True

    def __post_init__(self) -> None:
        if not LOWEST_THRESHOLD <= self.threshold <= 1:
            raise MastheadError(
                f"With --method simhash, --threshold is the share of {PLACES} bits that agree. "
                f"It must lie between {LOWEST_THRESHOLD} and 1, not {self.threshold}."
            )

    @property
    def fewest_agreeing(self) -> int:
        return math.ceil(PLACES * self.threshold)

    @property
    def bands(self) -> int:
        return len(band_masks(PLACES - self.fewest_agreeing))

    def sketch(self, texts: pl.Series) -> Sketches:
        from masthead.text.words import Splitter

        lists = Splitter().split(texts).list.filter(~pl.element().is_in(PARTICLES))
        words = lists.explode(empty_as_null=False, keep_nulls=False)
        places = np.empty((len(texts), PLACES), np.uint8)
        _vote(
            lists.list.len().to_numpy(),
            fingerprints(words, Work(threads=1)),
            np.empty(PLACES, np.int64),
            places,
        )
        keys = np.packbits(places).view(np.uint64) & band_masks(PLACES - self.fewest_agreeing)[:, np.newaxis]
        keys = (keys ^ keys >> _HALF) * _MULTIPLIER >> _HALF
        return Sketches(exact_hashes(tokenise(Utf8.of(texts))), places, keys.astype(np.uint32))


@functools.cache
def band_masks(distance: int) -> NDArray[np.uint64]:
    """Of `distance` + 3 blocks, hashes that near share three. Each choice of three is a band."""
    blocks = [
        sum(1 << int(bit) for bit in block)
        for block in np.array_split(range(PLACES), distance + _BLOCKS_A_KEY)
    ]
    return np.array(list(map(sum, combinations(blocks, _BLOCKS_A_KEY))), np.uint64)


@kernel
def _vote(
    counts: NDArray[np.uint32], hashes: NDArray[np.uint64], ayes: NDArray[np.int64], places: NDArray[np.uint8]
) -> None:
    """A word votes once each time that it occurs, which weighs it by its count."""
    first = 0
    for row in range(len(counts)):
        for place in range(PLACES):
            ayes[place] = 0
        for word in hashes[first : first + counts[row]]:
            for place in range(PLACES):
                ayes[place] += np.int64(word >> np.uint64(place)) & 1
        for place in range(PLACES):
            places[row, place] = 2 * ayes[place] > counts[row]
        first += counts[row]
