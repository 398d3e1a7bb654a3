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
_BINS = 256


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
    """One thread's room for searching. `is_met` and `estimates`, by article, are zero between readers."""

    offered: Best
    """Columns or articles, in no order."""
    kept: NDArray[np.uint32]
    """The best of those."""
    bins: NDArray[np.int32]
    top: Best
    is_met: NDArray[np.bool_]
    estimates: NDArray[np.float32]

    @classmethod
    def of(cls, articles: int, columns: int, top: int) -> "Search":
        most = max(articles, columns) + 1
        choosing = Best.of(most), np.zeros(most, np.uint32), np.zeros(_BINS + 1, np.int32)
        return cls(*choosing, Best.of(top), np.zeros(articles, np.bool_), np.zeros(articles, np.float32))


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


@kernel
def _keep_best(search: Search, offered: int, wanted: int) -> int:
    """Move to `kept` the `wanted` highest of the first `offered`, the earlier of equals. Returns how many.

    A histogram shows in which bin the cut lies, and only that bin is looked at again. Unlike a heap or a
    sort, this has no branches for the processor to guess.
    """
    (items, values), bins = search.offered, search.bins
    kept, left = np.uint64(0), np.uint64(offered)
    while np.int64(kept + left) > wanted:
        low = high = values[0]
        for at in range(left):
            low, high = min(low, values[at]), max(high, values[at])
        if not low < high:
            break
        scale = _BINS / (np.float64(high) - low)
        for at in range(len(bins)):
            bins[at] = 0
        for at in range(left):
            bins[np.uint32((np.float64(values[at]) - low) * scale)] += 1
        cut, above = _BINS, np.int64(kept)
        while above + bins[cut] < wanted:
            cut, above = cut - 1, above + bins[cut]
        within = np.uint64(0)
        for at in range(left):
            item, value = items[at], values[at]
            own = np.uint32((np.float64(value) - low) * scale)
            search.kept[kept], items[within], values[within] = item, item, value
            kept, within = kept + np.uint64(own > cut), within + np.uint64(own == cut)
        left = within
    rest = min(np.int64(left), wanted - np.int64(kept))
    for at in range(rest):
        search.kept[np.int64(kept) + at] = items[at]
    return np.int64(kept) + rest  # type: ignore[return-value]


@inlined
def _meet(search: Search, met: np.uint64, article: np.uint32, part: np.float32) -> np.uint64:
    search.offered.items[met] = article
    is_new, search.is_met[article] = not search.is_met[article], True
    search.estimates[article] += part
    return met + np.uint64(is_new)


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
    lists, (items, values), top = index.lists, search.offered, search.top
    shortlist = _SHORTLIST + len(top.items)
    for reader in range(len(chosen)):
        touched, usual = learn_taste(articles, reads, reader, room)
        for at in range(np.uint64(touched)):
            column = room.touched[at]
            items[at], values[at] = column, room.taste[column] * index.reach[column]
        columns, met, unread, found = _keep_best(search, touched, ZERO + _COLUMNS), np.uint64(0), ZERO, ZERO
        for appealing in index.by_appeal:
            if np.int64(met) == shortlist:
                break
            if not room.read[appealing]:
                met = _meet(search, met, np.uint32(appealing), np.float32(0))
        for column in search.kept[:columns]:
            taste = room.taste[column]
            for at in range(np.uint64(lists.starts[column]), np.uint64(lists.starts[column + 1])):
                met = _meet(search, met, lists.columns[at], lists.values[at] * taste)
        for at in range(met):
            article = items[at]
            estimate = search.estimates[article] + score_without_words(articles, article, room, usual)
            items[np.uint64(unread)], values[np.uint64(unread)] = article, estimate
            search.is_met[article], search.estimates[article] = False, 0
            unread += not room.read[article]
        for article in search.kept[: _keep_best(search, unread, shortlist)]:
            found = _offer(top, 0, len(top.items), found, article, score(articles, article, room, usual))
        for place in range(found):
            chosen[reader, place] = top.items[place]
        judge(articles, chosen[reader, :found], room, usual, scores[reader], reasons[reader])
        forget_taste(articles, reads, reader, room, touched)
