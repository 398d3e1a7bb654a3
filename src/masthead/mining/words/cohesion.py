"""How firmly a string's parts hold together."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.counting import extend_unit
from masthead.text.folding import HASH_SEED


def with_cohesion(strings: pl.DataFrame, counted: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """The strings with measures of their weakest cut, from the `hash` and `uses` of all those `counted`.

    `pmi` is the log of how much commoner the string is than chance would make it. `loyalty` is the share
    of the rarer part's uses that lie in it. A lone unit is as firm as can be. Of a pair, `grip` is that
    share for the commoner unit, and `commonness` is that unit's share of all units.
    """
    counted = counted.sort("hash")
    parts = np.empty((len(strings), 2))
    _weakest_cuts(
        corpus.units,
        corpus.places[strings["first"].to_numpy()],
        strings.select("length", "uses").to_numpy(order="c").astype(np.int64),
        counted["hash"].to_numpy(writable=True),
        counted["uses"].to_numpy(writable=True),
        parts,
    )
    uses = strings["uses"].to_numpy().astype(np.float64)
    product, lesser = parts.T
    return strings.with_columns(
        pmi=np.log(uses * len(corpus.places) / product),
        loyalty=uses / lesser,
        grip=uses * lesser / product,
        commonness=product / lesser / len(corpus.places),
    )


@inlined
def _uses_of(
    hashes: NDArray[np.uint64], uses: NDArray[np.uint32], wanted: np.uint64, otherwise: float
) -> float:
    low, high = 0, len(hashes) - 1
    while low < high:
        middle = (low + high) >> 1
        if hashes[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return float(uses[low]) if hashes[low] == wanted else otherwise


@kernel
def _weakest_cuts(
    units: NDArray[np.uint32],
    places: NDArray[np.uint32],
    sizes: NDArray[np.int64],
    hashes: NDArray[np.uint64],
    uses: NDArray[np.uint32],
    parts: NDArray[np.float64],
) -> None:
    """Over each string's cuts, the largest product of its two parts' uses, and the largest lesser of them."""
    for row in range(len(places)):
        start = np.int64(places[row])
        stop, tail_uses = start + sizes[row, 0], float(sizes[row, 1])
        product, lesser, head = tail_uses**2, tail_uses, HASH_SEED
        for cut in range(start + 1, stop):
            head = extend_unit(head, units[cut - 1], cut - 1 == start)
            tail = HASH_SEED
            for at in range(cut, stop):
                tail = extend_unit(tail, units[at], at == cut)
            head_uses = _uses_of(hashes, uses, head, 0.0)
            # A tail that was not counted always follows the same unit, so it is as common as the one before.
            tail_uses = _uses_of(hashes, uses, tail, tail_uses)
            product, lesser = max(product, head_uses * tail_uses), max(lesser, min(head_uses, tail_uses))
        parts[row, 0], parts[row, 1] = product, lesser
