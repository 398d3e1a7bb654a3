"""What is kept of a text until it has a likely copy, and what a method must provide."""

from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.text.folding import HASH_SEED, extend_hash
from masthead.text.shingles import Tokens, identity

PLACES = 64
"""A sketch is this many bytes, one cache line. Alike texts agree in most places."""


class Sketches(NamedTuple):
    exact: NDArray[np.uint64]
    """Equal for texts with the same tokens; 0 for a text with none."""
    places: NDArray[np.uint8]
    """Row by place."""
    keys: NDArray[np.uint32]
    """Band by row. Only rows that share a key in some band are ever compared."""


class Method(Protocol):
    @property
    def threshold(self) -> float:
        """The least similarity of a copy."""

    @property
    def fewest_agreeing(self) -> int:
        """Sketches that agree in fewer places are not looked at again."""

    @property
    def measures_sketches(self) -> bool:
        """Whether similarity is the share of places that agree, not the share of shingles."""

    @property
    def bands(self) -> int: ...

    def sketch(self, texts: pl.Series) -> Sketches: ...


@inlined
def agreement(places: NDArray[np.uint8], one: int, other: int) -> int:
    agreeing = np.uint8(0)
    for place in range(PLACES):
        agreeing = np.uint8(agreeing + (places[one, place] == places[other, place]))
    return np.int64(agreeing)  # type: ignore[return-value]


def exact_hashes(texts: Tokens) -> NDArray[np.uint64]:
    hashes = np.empty(len(texts.starts) - 1, np.uint64)
    _hash_texts(texts.starts, texts.tokens, hashes)
    return hashes


@kernel
def _hash_texts(starts: NDArray[np.int64], tokens: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> None:
    for row in range(len(hashes)):
        state = HASH_SEED
        for at in range(starts[row], starts[row + 1]):
            state = extend_hash(state, identity(tokens[np.uint64(at)]))
        hashes[row] = state ^ HASH_SEED
