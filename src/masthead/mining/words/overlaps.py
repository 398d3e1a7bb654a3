"""Makes a word's fragments, and the phrases around it, give way to it.

Uses that overlap form a clump. Most clumps recur, so each kind comes together only once, with its count.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held
from masthead.kernels.compiling import kernel
from masthead.mining.words.corpus import Corpus
from masthead.text.folding import HASH_SEED, extend_hash


def standing_out(
    strings: pl.DataFrame, uses: Sequence[Held[pl.DataFrame]], corpus: Corpus
) -> NDArray[np.bool_]:
    """Which of the strings, taken in order, do not mostly overlap those of their trend that stand out."""
    lengths, rises = strings["length"].to_numpy().astype(np.int64), strings["rise"].to_numpy()
    clumps = _summed(pl.concat(corpus.spread(partial(_clumps, lengths, rises), uses, "Comparing the words")))
    # The kinds are laid end to end, as if they were one text.
    clumps = clumps.with_columns(reach=pl.col("offset") + lengths[clumps["string"].to_numpy()])
    extent = pl.col("reach").max().over("kind")
    place = (extent * pl.col("kind").is_first_distinct()).cum_sum() - extent + pl.col("offset")
    numbers, places, counts = clumps.sort("kind").select("string", place, "count").sort("string").to_numpy().T
    taken = np.zeros(places.max(initial=0) + lengths.max(initial=0), np.bool_)
    stands = np.zeros(len(strings), np.bool_)
    for string, (first, last) in enumerate(pairwise(numbers.searchsorted(np.arange(len(strings) + 1)))):
        covered, times = places[first:last, None] + np.arange(lengths[string]), counts[first:last]
        if 2 * times[taken[covered].any(axis=1)].sum() <= times.sum():
            stands[string] = taken[covered] = True
    return stands


def _clumps(
    lengths: NDArray[np.int64], rises: NDArray[np.bool_], held: Held[pl.DataFrame], _: Work
) -> pl.DataFrame:
    uses = held.load()
    rising = rises[uses["string"].to_numpy()]
    trends = []
    for trend in (uses.filter(rising), uses.filter(~rising)):
        strings, places = (trend[name].to_numpy().astype(np.int64) for name in ("string", "place"))
        kinds, offsets = np.empty(len(trend), np.uint64), np.empty_like(places)
        _name_clumps(strings, places, lengths, kinds, offsets)
        trends.append(
            pl.DataFrame({"kind": kinds, "string": strings, "offset": offsets, "count": np.ones_like(places)})
        )
    return _summed(pl.concat(trends))


def _summed(clumps: pl.DataFrame) -> pl.DataFrame:
    return clumps.group_by("kind", "string", "offset").agg(pl.col("count").sum())


@kernel
def _name_clumps(
    strings: NDArray[np.int64],
    places: NDArray[np.int64],
    lengths: NDArray[np.int64],
    kinds: NDArray[np.uint64],
    offsets: NDArray[np.int64],
) -> None:
    """A clump's kind is a hash of its strings, and of how far into it each starts."""
    last = 0
    while last < len(places):
        first, end, kind = last, places[last] + 1, HASH_SEED
        while last < len(places) and places[last] < end:
            offsets[last], end = places[last] - places[first], max(end, places[last] + lengths[strings[last]])
            kind = extend_hash(kind, np.uint64(offsets[last] << 32 | strings[last]))
            last += 1
        for at in range(first, last):
            kinds[at] = kind
