"""Each reader's best articles, without scoring them all.

An index lists, for each term and facet value, the few articles in which it counts most. The lists of a
reader's strongest terms, with the most appealing articles, give estimates; the best of those are scored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.audience.catalogue import entry_rows
from masthead.audience.ranking import (
    ZERO,
    Articles,
    Scratch,
    forget_taste,
    judge,
    learn_taste,
    score,
    score_without_words,
)
from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import inlined, kernel

_LISTED = 48
"""Articles for each column, beyond the number asked for."""
_COLUMNS = 96
"""Lists read for each reader."""
_SHORTLIST = 100
"""Articles scored in full, beyond the number asked for."""


class Index(NamedTuple):
    lists: SparseRows
    """By column: articles, with the term's weight in each, or 0 for a facet."""
    reach: NDArray[np.float32]
    """By column: the mean of its listed weights."""
    by_appeal: NDArray[np.int64]

    @classmethod
    def of(cls, articles: Articles, columns: int, top: int) -> "Index":
        """Only the first of an article's copies is ever listed."""
        firsts = np.flatnonzero(articles.cluster == np.arange(len(articles.cluster)))[::-1]
        by_appeal = firsts[np.argsort(-articles.appeal[firsts], kind="stable")]
        holders = sum(np.bincount(rows.columns, minlength=columns) for rows in articles[:2])
        starts = np.concatenate([[0], np.minimum(holders, _LISTED + top).cumsum()])
        lists = SparseRows(starts, np.zeros(starts[-1], np.uint32), np.zeros(starts[-1], np.float32))
        filled = np.zeros(columns, np.int64)
        for rows in (articles.words, articles.facets):
            _fill_lists(rows, by_appeal, lists, filled)
        column = entry_rows(lists)
        kept = np.flatnonzero(lists.values)
        reach = np.bincount(column, lists.values, columns) / filled.clip(min=1)
        is_word = np.bincount(articles.facets.columns, minlength=columns) == 0
        lists = SparseRows(
            kept.searchsorted(starts), lists.columns[kept], (lists.values * is_word[column])[kept]
        )
        return cls(lists, reach.astype(np.float32), by_appeal)


class Best(NamedTuple):
    """The items of the highest values so far, highest first. Of equal ones, the first to come stays ahead."""

    items: NDArray[np.uint32]
    values: NDArray[np.float32]

    @classmethod
    def of(cls, size: int) -> "Best":
        return cls(np.zeros(size, np.uint32), np.zeros(size, np.float32))


class Search(NamedTuple):
    """One thread's room for searching."""

    columns: Best
    shortlist: Best
    top: Best
    met_by: NDArray[np.int64]
    """By article: the last reader whose search met it."""
    met: NDArray[np.uint32]
    estimates: NDArray[np.float32]

    @classmethod
    def of(cls, articles: int, top: int) -> "Search":
        bests = Best.of(_COLUMNS), Best.of(_SHORTLIST + top), Best.of(top)
        return cls(
            *bests, np.full(articles, -1), np.zeros(articles, np.uint32), np.zeros(articles, np.float32)
        )


@inlined
def _offer(best: Best, first: int, last: int, count: int, item: int, value: float) -> int:
    """To the `count` items that are held from `first` on, with room up to `last`. Returns the new count."""
    at = first + count
    if at == last:
        if np.float32(value) <= best.values[at - 1]:
            return count
        at, count = at - 1, count - 1
    while at > first and best.values[at - 1] < np.float32(value):
        best.items[at], best.values[at] = best.items[at - 1], best.values[at - 1]
        at -= 1
    best.items[at], best.values[at] = item, value
    return count + 1


@kernel
def _fill_lists(
    rows: SparseRows, order: NDArray[np.int64], lists: SparseRows, filled: NDArray[np.int64]
) -> None:
    best = Best(lists.columns, lists.values)
    for article in order:
        for at in range(rows.starts[article], rows.starts[article + 1]):
            column = rows.columns[at]
            first, last = lists.starts[column], lists.starts[column + 1]
            filled[column] = _offer(best, first, last, filled[column], article, rows.values[at])


@inlined
def _meet(search: Search, room: Scratch, reader: int, met: int, article: int, part: float) -> int:
    if search.met_by[article] == reader:
        search.estimates[article] += part
    elif not room.read[article]:
        search.met_by[article], search.estimates[article], search.met[met] = reader, part, article
        return met + 1
    return met


@kernel
def search_best(
    articles: Articles,
    index: Index,
    reads: SparseRows,
    room: Scratch,
    search: Search,
    chosen: NDArray[np.int64],
    scores: NDArray[np.float64],
    reasons: NDArray[np.int64],
) -> None:
    """Fill a row of the last three for each reader. Places for which no article is left stay as they are."""
    lists, shortlist, top = index.lists, search.shortlist, search.top
    for reader in range(len(chosen)):
        touched, usual = learn_taste(articles, reads, reader, room)
        columns = met = listed = found = ZERO
        for column in room.touched[:touched]:
            promise = room.taste[column] * index.reach[column]
            columns = _offer(search.columns, 0, len(search.columns.items), columns, column, promise)
        for article in index.by_appeal:
            if met == len(shortlist.items):
                break
            met = _meet(search, room, reader, met, article, 0.0)
        for column in search.columns.items[:columns]:
            for at in range(lists.starts[column], lists.starts[column + 1]):
                met = _meet(
                    search, room, reader, met, lists.columns[at], lists.values[at] * room.taste[column]
                )
        for article in search.met[:met]:
            estimate = search.estimates[article] + score_without_words(articles, article, room, usual)
            listed = _offer(shortlist, 0, len(shortlist.items), listed, article, estimate)
        for article in shortlist.items[:listed]:
            found = _offer(top, 0, len(top.items), found, article, score(articles, article, room, usual))
        for place in range(found):
            chosen[reader, place] = top.items[place]
        judge(articles, chosen[reader, :found], room, usual, scores[reader], reasons[reader])
        forget_taste(articles, reads, reader, room, touched)
