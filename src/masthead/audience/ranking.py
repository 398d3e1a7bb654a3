"""The kernels that score articles for one reader at a time, in memory that does not grow with the readers.

An article's score is how much more it suits this reader than a reader of everything, plus its appeal:

    WORD_WEIGHT * sum over reads of (cosine to the read - mean cosine to all articles) / sqrt(reads)
    + sum over its facets of (sqrt(the value's share of the reads) - sqrt(its share of all articles))
"""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import inlined, kernel

WORD_WEIGHT = 4.0
NONE = -1
ALREADY_READ = -2
ZERO = cast(int, np.int64(0))
"""To start a count. With a plain 0, numba would compile whatever it is passed to a second time."""
_FAINTEST_LIKENESS = 0.1
"""A smaller part of the score is no reason to give."""


class Articles(NamedTuple):
    words: SparseRows
    facets: SparseRows
    """Their columns follow the words'."""
    usual_words: NDArray[np.float32]
    usual_facets: NDArray[np.float32]
    appeal: NDArray[np.float32]
    cluster: NDArray[np.int64]
    """The first of the article's copies."""


class Scratch(NamedTuple):
    """One thread's room for the reader at hand. `taste`, `strongest` and `read` are zero between readers."""

    taste: NDArray[np.float32]
    """By column."""
    strongest: NDArray[np.float32]
    source: NDArray[np.int32]
    """By column: the read article that gave it its `strongest` part."""
    touched: NDArray[np.uint32]
    """The columns of the taste."""
    read: NDArray[np.bool_]
    """By cluster."""
    credit: NDArray[np.float32]
    """By article."""

    @classmethod
    def of(cls, articles: int, columns: int) -> "Scratch":
        by_column = (np.zeros(columns + 1, kind) for kind in (np.float32, np.float32, np.int32, np.uint32))
        return cls(*by_column, np.zeros(articles, np.bool_), np.zeros(articles, np.float32))  # type: ignore[call-arg, arg-type]


@inlined
def dot(rows: SparseRows, row: int, taste: NDArray[np.float32]) -> np.float32:
    total = np.float32(0)
    for at in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        total += rows.values[at] * taste[rows.columns[at]]
    return total


@inlined
def _add(rows: SparseRows, row: int, weight: np.float32, room: Scratch, touched: int) -> int:
    for at in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        column, part = rows.columns[at], weight * rows.values[at]
        room.touched[np.uint64(touched)] = column
        touched += room.taste[column] == 0 and part > 0
        room.taste[column] += part
        room.source[column] = row if part > room.strongest[column] else room.source[column]
        room.strongest[column] = max(part, room.strongest[column])
    return touched


@kernel
def learn_taste(articles: Articles, reads: SparseRows, reader: int, room: Scratch) -> tuple[int, float]:
    """Fill `room`. Returns the number of touched columns, and how many times `usual_words` counts."""
    total = squares = 0.0
    first, last = reads.starts[reader], reads.starts[reader + 1]
    for at in range(first, last):
        total, squares = total + reads.values[at], squares + reads.values[at] ** 2
        room.read[articles.cluster[reads.columns[at]]] = True
    scale, words = WORD_WEIGHT / np.sqrt(squares) if squares else 0.0, ZERO
    for at in range(first, last):
        words = _add(articles.words, reads.columns[at], np.float32(scale * reads.values[at]), room, words)
    touched = words
    for at in range(first, last):
        touched = _add(
            articles.facets, reads.columns[at], np.float32(reads.values[at] / total), room, touched
        )
    for at in range(words, touched):
        room.taste[room.touched[at]] = np.sqrt(room.taste[room.touched[at]])
    return touched, scale * total


@inlined
def forget_taste(articles: Articles, reads: SparseRows, reader: int, room: Scratch, touched: int) -> None:
    for at in range(touched):
        room.taste[room.touched[at]] = room.strongest[room.touched[at]] = 0
    for at in range(reads.starts[reader], reads.starts[reader + 1]):
        room.read[articles.cluster[reads.columns[at]]] = False


@inlined
def score_without_words(articles: Articles, article: int, room: Scratch, usual: float) -> float:
    """`usual` is 0 for a reader with no history, who gets the appeal alone."""
    facets = dot(articles.facets, article, room.taste) - articles.usual_facets[article]
    return articles.appeal[article] + (facets if usual else 0.0)  # type: ignore[no-any-return]


@inlined
def score(articles: Articles, article: int, room: Scratch, usual: float) -> float:
    words = dot(articles.words, article, room.taste) - usual * articles.usual_words[article]
    return words + score_without_words(articles, article, room, usual)  # type: ignore[no-any-return]


@kernel
def judge(
    articles: Articles,
    chosen: NDArray[np.int64],
    room: Scratch,
    usual: float,
    scores: NDArray[np.float64],
    reasons: NDArray[np.int64],
) -> None:
    """Each chosen article's score, and its two reasons: the read most like it, and its best facet."""
    words, facets = articles.words, articles.facets
    for place in range(len(chosen)):
        article = chosen[place]
        like, facet, credit, liking = NONE, NONE, _FAINTEST_LIKENESS, 0.0
        first, last = np.uint64(words.starts[article]), np.uint64(words.starts[article + 1])
        for at in range(first, last):
            source = room.source[words.columns[at]]
            room.credit[source] += words.values[at] * room.strongest[words.columns[at]]
            if room.credit[source] > credit:
                like, credit = source, room.credit[source]
        for at in range(first, last):
            room.credit[room.source[words.columns[at]]] = 0
        for at in range(facets.starts[article], facets.starts[article + 1]):
            if room.taste[facets.columns[at]] > liking:
                facet, liking = facets.columns[at], room.taste[facets.columns[at]]
        scores[place] = score(articles, article, room, usual)
        reasons[place, 0] = ALREADY_READ if room.read[articles.cluster[article]] else like
        reasons[place, 1] = facet


@kernel
def score_given(
    articles: Articles,
    reads: SparseRows,
    starts: NDArray[np.int64],
    given: NDArray[np.int64],
    room: Scratch,
    scores: NDArray[np.float64],
    reasons: NDArray[np.int64],
) -> None:
    """Judge `given[starts[reader]:starts[reader + 1]]` for each reader."""
    for reader in range(len(starts) - 1):
        first, last = starts[reader], starts[reader + 1]
        if first < last:
            touched, usual = learn_taste(articles, reads, reader, room)
            judge(articles, given[first:last], room, usual, scores[first:last], reasons[first:last])
            forget_taste(articles, reads, reader, room, touched)
