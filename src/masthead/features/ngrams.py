"""Lists of words to TF-IDF rows of their n-grams. The fitted form holds hashes, never words."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.features.sparse import SparseRows
from masthead.features.tfidf import inverse_frequency
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.kernels.compiling import kernel
from masthead.text.folding import HASH_SEED, extend_hash
from masthead.text.terms import TERM_KINDS
from masthead.text.utf8 import Utf8

COUNTS, PLAIN, SMOOTH, SUBLINEAR = "counts", "plain", "smooth", "sublinear"
"""tf; tf × (log(N / df) + 1); tf × (log((1 + N) / (1 + df)) + 1); and the last with 1 + log(tf) for tf."""

_CHUNK_WORDS = 1 << 17
_WITHOUT_KIND = ~np.uint64(TERM_KINDS - 1)


@dataclass(frozen=True)
class Ngrams:
    """The fitted weighting. Column `i` is the n-gram whose hash is `terms[i]`; others are left out."""

    shortest: int
    longest: int
    terms: NDArray[np.uint64]
    weights: NDArray[np.float32]
    sublinear: bool = False
    unit_length: bool = True

    def __post_init__(self) -> None:
        if self.terms.shape != self.weights.shape or self.terms.ndim != 1:
            raise ValueError("every n-gram needs one weight")
        if not 1 <= self.shortest <= self.longest:
            raise ValueError("an n-gram has at least one word")

    @property
    def width(self) -> int:
        return len(self.terms)

    def matrix(self, words: pl.Series) -> csr_array:
        """A row for each list of words."""
        starts, terms, _ = _occurrences(words, self.shortest, self.longest)
        return self.weighted(_counted(starts, self._vocabulary.find(terms), self.width))

    def weighted(self, counts: csr_array) -> csr_array:
        """Counts by this weighting's columns, weighted in place."""
        if self.sublinear:
            counts.data = 1 + np.log(counts.data)
        counts.data *= self.weights[counts.indices]
        if self.unit_length:
            lengths = np.sqrt(counts.power(2).sum(axis=1))
            counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return counts

    def spelt(self, words: pl.Series) -> pl.DataFrame:
        """`row, column, phrase`: each list's known n-grams, once each, with their words."""
        starts, terms, spans = _occurrences(words, self.shortest, self.longest)
        found = pl.DataFrame(
            {
                "row": np.repeat(np.arange(len(words)), np.diff(starts)),
                "column": self._vocabulary.find(terms).astype(np.int64) - FIRST_KNOWN,
                "first": spans[:, 0],
                "size": spans[:, 1],
            }
        )
        found = found.filter(pl.col("column") >= 0).unique(["row", "column"], maintain_order=True)
        flat = pl.lit(_flat(words))
        parts = [
            flat.gather(pl.when(pl.col("size") > place).then(pl.col("first") + place))
            for place in range(self.longest)
        ]
        return found.select("row", "column", phrase=pl.concat_str(parts, separator=" ", ignore_nulls=True))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(np.concatenate([Vocabulary().terms, self.terms]))


@dataclass(frozen=True)
class NgramCounts:
    """An archive's n-grams, counted once for any number of fits."""

    shortest: int
    longest: int
    terms: NDArray[np.uint64]
    counts: csr_array
    """Texts by `terms`."""

    @classmethod
    def of(cls, words: pl.Series, shortest: int, longest: int, work: Work) -> Self:
        runs = chunk_rows(_starts(words), _CHUNK_WORDS)
        vocabulary = Vocabulary()
        lengths, columns = [np.zeros(1, np.int64)], [np.zeros(0, np.uint32)]
        find = partial(_occurrences, shortest=shortest, longest=longest)
        for starts, terms, _ in work.map(find, [words[run] for run in runs], "Counting words"):
            lengths.append(np.diff(starts))
            columns.append(vocabulary.add(terms))
        terms = vocabulary.terms[FIRST_KNOWN:].copy()
        counts = _counted(np.cumsum(np.concatenate(lengths)), np.concatenate(columns), len(terms))
        return cls(shortest, longest, terms, counts)

    def texts_with(self, rows: NDArray[Any]) -> NDArray[np.int64]:
        """For each term, how many of these texts have it."""
        return np.bincount(self.counts[rows].indices, minlength=len(self.terms))

    def fit(
        self,
        rows: NDArray[Any],
        *,
        weighting: str = SMOOTH,
        unit_length: bool = True,
        least_texts: int = 1,
        most: int | None = None,
        usefulness: NDArray[Any] | None = None,
    ) -> tuple[Ngrams, csr_array]:
        """The weighting that these rows teach, and their matrix under it.

        It keeps the `most` n-grams with the highest `usefulness` (by default, those in the most texts) among
        those that are in `least_texts` of the rows.
        """
        texts_with = self.texts_with(rows)
        kept = np.flatnonzero(texts_with >= max(least_texts, 1))
        rank = -(texts_with if usefulness is None else usefulness)[kept]
        # Ties go by hash, so that no other row of the archive has a say in the columns or their order.
        kept = kept[np.lexsort((self.terms[kept], rank))[:most]]
        counts = self.counts[rows][:, kept]
        counts.sort_indices()
        texts, frequency = counts.shape[0], texts_with[kept].astype(np.float32)
        if weighting == COUNTS:
            weights = np.ones_like(frequency)
        elif weighting == PLAIN:
            weights = np.log(texts / frequency) + 1
        else:
            weights = inverse_frequency(frequency, texts)
        ngrams = Ngrams(
            self.shortest, self.longest, self.terms[kept], weights, weighting == SUBLINEAR, unit_length
        )
        return ngrams, ngrams.weighted(counts)


def sparse_rows(matrix: csr_array) -> SparseRows:
    """The matrix as the project's own learners take it."""
    return SparseRows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)


def word_hashes(words: pl.Series) -> NDArray[np.uint64]:
    """The stable hash of each word in a plain column, which is also its hash as an n-gram of one."""
    return (
        _occurrences(words.reshape((-1, 1)).arr.to_list(), 1, 1)[1] if len(words) else np.zeros(0, np.uint64)
    )


def _counted(starts: NDArray[np.int64], columns: NDArray[np.uint32], width: int) -> csr_array:
    """From a vocabulary's column for each occurrence, to counts without its unknown columns."""
    known = columns >= FIRST_KNOWN
    index = np.int32 if len(columns) < 2**31 else np.int64
    if not known.all():
        starts, columns = np.concatenate([[0], np.cumsum(known)])[starts], columns[known]
    counts = csr_array(
        (np.ones(len(columns), np.float32), columns.astype(index) - FIRST_KNOWN, starts.astype(index)),
        shape=(len(starts) - 1, width),
    )
    counts.sum_duplicates()
    return counts


def _starts(words: pl.Series) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(words.list.len().fill_null(0).to_numpy(), dtype=np.int64)])


def _flat(words: pl.Series) -> pl.Series:
    return words.explode(empty_as_null=False, keep_nulls=False)


def _occurrences(
    words: pl.Series, shortest: int, longest: int
) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64]]:
    """Where each list's n-grams start, their hashes, and each one's first word and number of words."""
    flat, lists = Utf8.of(_flat(words)), _starts(words)
    room = len(flat) * (longest - shortest + 1)
    starts, terms, spans = np.zeros_like(lists), np.empty(room, np.uint64), np.empty((room, 2), np.int64)
    hashes = np.empty(len(flat), np.uint64)
    _hash_ngrams(flat.data, flat.starts, lists, shortest, longest, hashes, starts, terms, spans)
    return starts, terms[: starts[-1]], spans[: starts[-1]]


@kernel
def _hash_ngrams(
    data: NDArray[np.uint8],
    words: NDArray[np.int64],
    lists: NDArray[np.int64],
    shortest: int,
    longest: int,
    hashes: NDArray[np.uint64],
    starts: NDArray[np.int64],
    terms: NDArray[np.uint64],
    spans: NDArray[np.int64],
) -> None:
    for word in range(len(hashes)):
        state = HASH_SEED
        for at in range(words[word], words[word + 1]):
            state = extend_hash(state, data[at])
        hashes[word] = state
    found = 0
    for row in range(len(lists) - 1):
        for first in range(lists[row], lists[row + 1]):
            state = HASH_SEED
            for size in range(1, min(longest, lists[row + 1] - first) + 1):
                state = extend_hash(extend_hash(state, np.uint64(size)), hashes[first + size - 1])
                if size >= shortest:
                    terms[found], spans[found, 0], spans[found, 1] = state & _WITHOUT_KIND, first, size
                    found += 1
        starts[row + 1] = found
