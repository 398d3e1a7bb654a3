"""Batches of texts of about one length."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.features.lexicon import Tokens

_WORDS_READ_AT_ONCE = 4096


class Batch(NamedTuple):
    rows: NDArray[np.int64]
    length: int


def padded_lengths(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rounded up to one of four lengths in each doubling.

    A text's padding depends on its own length alone. So no network needs masks or packed sequences, which
    are slow on a CPU, and no answer depends on the other texts of a batch.
    """
    lengths = lengths.clip(min=1)
    step = 1 << (np.log2(lengths).astype(np.int64) - 2).clip(min=0)
    return np.asarray(-(-lengths // step) * step, np.int64)


def in_order(tokens: Tokens, rows: NDArray[np.int64]) -> list[Batch]:
    """Batches to read, which have each row once."""
    return list(_batches(tokens, rows, lambda length: max(1, _WORDS_READ_AT_ONCE // length)))


def shuffled(tokens: Tokens, rows: NDArray[np.int64], size: int, random: np.random.Generator) -> list[Batch]:
    """Batches of at most `size` rows to learn from, in random order."""
    batches = list(_batches(tokens, random.permutation(rows), lambda _: size))
    return [batches[place] for place in random.permutation(len(batches))]


def _batches(tokens: Tokens, rows: NDArray[np.int64], size_at: Callable[[int], int]) -> Iterator[Batch]:
    lengths = padded_lengths(tokens.lengths[rows])
    for length in np.unique(lengths).tolist():
        alike = rows[lengths == length]
        yield from (Batch(part, length) for part in np.array_split(alike, -(-len(alike) // size_at(length))))
