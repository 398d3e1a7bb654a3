"""The mean value of the earlier stories that are most like a story, in time linear in the archive.

A story is sketched by its most telling words. An index lists each word's stories in order, and a search
reads only the latest few of each list, so it finds the cosine of those that share a rare or a recent word.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.history import MOST_REMEMBERED, Places, Timeline
from masthead.features.sparse import SparseRows
from masthead.features.tfidf import Corpus
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.kernels.compiling import kernel
from masthead.kernels.ranking import PLACES, keep_best
from masthead.text.terms import RUN, TermCounts, TermRules, count_terms, kind_of
from masthead.text.utf8 import Utf8

_RULES = TermRules(paired_words=0, pieced_words=0)
_SKETCH_WORDS = PLACES
_LATEST_A_WORD = 40
_NEIGHBOURS = 10
_MOST_WORDS = 300_000
_CHUNK_ROWS = 4096


class _Sketches(NamedTuple):
    """By story, its words' columns and their weights at unit length. Spare places have weight 0."""

    columns: NDArray[np.uint32]
    weights: NDArray[np.float32]

    @classmethod
    def of(
        cls,
        counts: SparseRows,
        terms: NDArray[np.uint64],
        order: Places,
        frequencies: NDArray[np.int32],
        stories: int,
    ) -> "_Sketches":
        """`frequencies` are over `stories`. With none, they are counted along the way, in `order`."""
        shape = counts.height, _SKETCH_WORDS
        sketches = cls(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
        _sketch(counts, terms, order, frequencies, stories, *sketches)
        return sketches

    def take(self, rows: Places | slice) -> "_Sketches":
        return _Sketches(self.columns[rows], self.weights[rows])


@dataclass(frozen=True)
class Similar:
    """`Similar.fit` gives the index and the training stories' own results; `find` gives new stories'.

    A result has two columns: the mean value of the nearest stories, weighted by their squared cosine
    (NaN if there is none), and the sum of those weights.
    """

    terms: NDArray[np.uint64]
    frequencies: NDArray[np.int32]
    starts: NDArray[np.int64]
    """Word `i` is in the stories `holders[starts[i]:starts[i + 1]]`, with `weights`."""
    holders: NDArray[np.uint32]
    weights: NDArray[np.float32]
    values: NDArray[np.float32]
    forgotten: int
    """How many stories of the timeline came before those that have `values`."""

    def __post_init__(self) -> None:
        if not (
            self.terms.shape == self.frequencies.shape == (len(self.starts) - 1,)
            and len(self.terms) >= FIRST_KNOWN
            and self.holders.shape == self.weights.shape == (self.starts[-1],)
            and self.starts.ndim == self.values.ndim == 1
            and self.forgotten >= 0
            and (np.diff(self.starts, prepend=0) >= 0).all()
            and (self.holders < len(self.values)).all()
        ):
            raise ValueError("the index of similar stories does not fit together")

    @classmethod
    def fit(
        cls, texts: pl.Series, values: NDArray[np.float64], timeline: Timeline, work: Work
    ) -> tuple[Self, NDArray[np.float32]]:
        corpus = Corpus.of(texts, _RULES, work)
        frequencies = np.zeros(len(corpus.terms), np.int32)
        sketches = _Sketches.of(corpus.counts, corpus.terms, timeline.order, frequencies, 0)
        ordered = sketches.take(timeline.order)
        known = values[timeline.order].astype(np.float32)
        whole = cls(corpus.terms, frequencies, *_index(ordered, len(frequencies)), known, 0)

        def search(rows: slice) -> NDArray[np.float32]:
            return whole._search(sketches.take(rows), timeline.visible[rows])

        runs = [slice(first, first + _CHUNK_ROWS) for first in range(0, len(texts), _CHUNK_ROWS)]
        found = np.concatenate(list(work.map(search, runs, "Finding similar stories")))

        forgotten = max(0, len(texts) - MOST_REMEMBERED)
        if not forgotten and len(frequencies) <= _MOST_WORDS:
            return whole, found
        keep = np.arange(len(frequencies)) < FIRST_KNOWN
        keep[frequencies.argsort(kind="stable")[-_MOST_WORDS:]] = True
        columns, weights = ordered.take(slice(forgotten, None))
        latest = _Sketches((np.cumsum(keep, dtype=np.uint32) - 1)[columns], weights * keep[columns])
        index = _index(latest, int(keep.sum()))
        return cls(corpus.terms[keep], frequencies[keep], *index, known[forgotten:], forgotten), found

    def find(self, texts: pl.Series | TermCounts, visible: Places) -> NDArray[np.float32]:
        """Texts that are counted already, with or without pairs and pieces, need not be read again."""
        counted = _words_of(texts if isinstance(texts, TermCounts) else count_terms(Utf8.of(texts), _RULES))
        counts = SparseRows(counted.starts, self._vocabulary.find(counted.terms), counted.counts)
        stories = self.forgotten + len(self.values)
        sketches = _Sketches.of(counts, self.terms, np.arange(len(visible)), self.frequencies, stories)
        return self._search(sketches, visible - self.forgotten)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def _search(self, sketches: _Sketches, visible: Places) -> NDArray[np.float32]:
        found = np.empty((len(visible), 2), np.float32)
        _search(*sketches, visible, SparseRows(self.starts, self.holders, self.weights), self.values, found)
        return found


def _index(sketches: _Sketches, words: int) -> SparseRows:
    """The sketches transposed: a row for each word, with its stories in order."""
    starts = np.zeros(words + 1, np.int64)
    np.cumsum(np.bincount(sketches.columns[sketches.weights > 0], minlength=words), out=starts[1:])
    index = SparseRows(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32))
    _fill_index(*sketches, starts.copy(), index)
    return index


def _words_of(counted: TermCounts) -> TermCounts:
    words = TermCounts(np.zeros_like(counted.starts), *map(np.empty_like, counted[1:]))
    _keep_words(counted, words)
    return TermCounts(words.starts, words.terms[: words.starts[-1]], words.counts[: words.starts[-1]])


@kernel
def _keep_words(counted: TermCounts, words: TermCounts) -> None:
    kept = np.uint64(0)
    for story in range(1, len(counted.starts)):
        for at in range(np.uint64(counted.starts[story - 1]), np.uint64(counted.starts[story])):
            words.terms[kept], words.counts[kept] = counted.terms[at], counted.counts[at]
            kept += np.uint64(kind_of(counted.terms[at]) <= RUN)
        words.starts[story] = kept


@kernel
def _fill_index(
    columns: NDArray[np.uint32], weights: NDArray[np.float32], free: NDArray[np.int64], index: SparseRows
) -> None:
    for story in range(len(columns)):
        for place in range(_SKETCH_WORDS):
            if weights[story, place] > 0:
                word = columns[story, place]
                index.columns[free[word]], index.values[free[word]] = story, weights[story, place]
                free[word] += 1


@kernel
def _sketch(
    counts: SparseRows,
    terms: NDArray[np.uint64],
    order: Places,
    frequencies: NDArray[np.int32],
    stories: int,
    columns: NDArray[np.uint32],
    weights: NDArray[np.float32],
) -> None:
    """Frequencies that are counted along the way keep a sketch independent of later stories."""
    counting = stories == 0
    best, scores = np.zeros(PLACES, np.uint32), np.zeros(PLACES, np.float32)
    for story in order:
        stories += counting
        words = 0
        for at in range(counts.starts[story], counts.starts[story + 1]):
            word = counts.columns[at]
            if terms[word] & np.uint64(FIRST_KNOWN - 1) <= RUN:
                if counting:
                    frequencies[word] += 1
                rarity = np.log(np.float32(stories + 1) / np.float32(max(frequencies[word], 1)))
                keep_best(best, scores, word, rarity * np.sqrt(counts.values[at]))
                words += 1
        squares = np.float32(1e-12)
        for place in range(min(words, _SKETCH_WORDS)):
            squares += scores[place] ** 2
        for place in range(_SKETCH_WORDS):
            columns[story, place], weights[story, place] = best[place], scores[place] / np.sqrt(squares)
            best[place] = scores[place] = 0


@kernel
def _search(
    columns: NDArray[np.uint32],
    weights: NDArray[np.float32],
    visible: Places,
    index: SparseRows,
    values: NDArray[np.float32],
    found: NDArray[np.float32],
) -> None:
    cosines, met = np.zeros(len(values), np.float32), np.zeros(_SKETCH_WORDS * _LATEST_A_WORD, np.uint32)
    nearest, closeness = np.zeros(PLACES, np.uint32), np.zeros(PLACES, np.float32)
    for story in range(len(visible)):
        meetings = np.uint64(0)
        for place in range(_SKETCH_WORDS):
            word, weight = columns[story, place], weights[story, place]
            if not weight:
                break
            first, high = index.starts[word], index.starts[word + 1]
            low = first if visible[story] < len(values) else high
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if index.columns[middle] < visible[story] else (low, middle)
            for at in range(np.uint64(max(first, low - _LATEST_A_WORD)), np.uint64(low)):
                other = met[meetings] = index.columns[at]
                cosines[other] += weight * index.values[at]
                meetings += np.uint64(1)
        least = np.float32(0)
        for at in range(meetings):
            other = met[at]
            cosine, cosines[other] = cosines[other], 0
            if cosine > least:
                keep_best(nearest, closeness, other, cosine)
                least = closeness[_NEIGHBOURS - 1]
        total = evidence = 0.0
        for place in range(_NEIGHBOURS):
            if closeness[place]:
                total += closeness[place] ** 2 * values[nearest[place]]
                evidence += closeness[place] ** 2
        closeness[:] = 0
        found[story, 0], found[story, 1] = total / evidence, evidence
