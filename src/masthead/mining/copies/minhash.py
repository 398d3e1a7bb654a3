"""MinHash: two texts have the same least hash as often as they share a shingle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from masthead.errors import MastheadError
from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import intrinsic
from masthead.mining.copies.sketches import PLACES, Sketches, exact_hashes
from masthead.text.shingles import tokenise, write_shingles
from masthead.text.utf8 import Utf8

LOWEST_THRESHOLD = 0.3
MULTIPLIERS = [pow(0x5851F42D4C957F2D, place + 1, 1 << 64) >> 32 | 1 for place in range(PLACES)]
"""Odd, so that each permutes the shingles."""
_DOUBT = 2.5
"""In standard errors: how far under the threshold a sketch may fall by chance."""


@dataclass(frozen=True)
class MinHash:
    threshold: float = 0.4
    measures_sketches = False

    def __post_init__(self) -> None:
        if not LOWEST_THRESHOLD <= self.threshold <= 1:
            raise MastheadError(
                f"--threshold must lie between {LOWEST_THRESHOLD} and 1, not {self.threshold}."
            )

    @property
    def fewest_agreeing(self) -> int:
        expected = PLACES * self.threshold
        return int(expected - _DOUBT * (expected * (1 - self.threshold)) ** 0.5)

    @property
    def bands(self) -> int:
        return 32 if self.threshold < 0.7 else 16

    def sketch(self, texts: pl.Series) -> Sketches:
        buffer = Utf8.of(texts)
        tokens = tokenise(buffer)
        shingles, minima = np.empty(buffer.longest, np.uint32), np.empty((len(texts), PLACES), np.uint32)
        places, keys = np.empty(minima.shape, np.uint8), np.empty((self.bands, len(texts)), np.uint32)
        _sketch(tokens.starts, tokens.tokens, self.threshold >= 0.4, shingles, minima, places, keys)
        return Sketches(exact_hashes(tokens), places, keys)


@intrinsic
def _write_minima(typing_context: Any, shingles: Any, count: Any, minima: Any, row: Any) -> Any:
    """`minima[row]` = the least of `shingles[:count]` times each multiplier, all held in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(cgutils.int32_t, PLACES)
        source, target = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2)
        )
        least = cgutils.alloca_once_value(builder, vector([-1] * PLACES))
        with cgutils.for_range(builder, arguments[1]) as loop:
            shingle = builder.load(builder.gep(source.data, [loop.index]))
            first = builder.insert_element(vector(None), shingle, cgutils.int32_t(0))
            hashes = builder.mul(builder.shuffle_vector(first, first, vector(None)), vector(MULTIPLIERS))
            before = builder.load(least)
            builder.store(builder.select(builder.icmp_unsigned("<", hashes, before), hashes, before), least)
        rows = builder.bitcast(target.data, vector.as_pointer())
        builder.store(builder.load(least), builder.gep(rows, [arguments[3]]), align=4)

    return types.none(shingles, types.intp, minima, types.intp), emit


@kernel
def _sketch(
    starts: NDArray[np.int64],
    tokens: NDArray[np.uint64],
    three_a_band: bool,
    shingles: NDArray[np.uint32],
    minima: NDArray[np.uint32],
    places: NDArray[np.uint8],
    keys: NDArray[np.uint32],
) -> None:
    """A key is made of two or three neighbouring minima, and a place is the low byte of one."""
    bands = len(keys)
    step, third = PLACES // bands, 0x2545F491 * three_a_band
    for row in range(len(places)):
        write_shingles(tokens, starts[row], starts[row + 1], shingles, 0)
        _write_minima(shingles, starts[row + 1] - starts[row], minima, row)
        for place in range(PLACES):
            places[row, place] = minima[row, place]
        for band in range(bands):
            at = np.uint64(band * step)
            one, two = minima[row, at], minima[row, at + np.uint64(1)]
            keys[band, row] = (
                one + two * 0x3C6EF35F + minima[row, at + np.uint64(2) & np.uint64(PLACES - 1)] * third
            )
