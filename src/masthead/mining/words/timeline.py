"""The texts in order of time, without their copies, on either side of one date.

The texts stay in their parts. Only a few numbers for each row come together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.errors import MastheadError
from masthead.mining.copies import find_copies_in_parts
from masthead.mining.words.accounts import account_codes, without_own_voice

CutPast = Callable[[pl.Series, datetime, datetime], list[datetime]]
"""From the sorted times, their start and `since`: where the earlier texts are cut into periods."""

_RECENT_SHARE = 1 / 5
_ROWS_TO_A_STRAY = 200


class Dated(NamedTuple):
    """One part's rows that have a text and a time."""

    texts: Held[pl.DataFrame]
    facts: pl.DataFrame
    size: int

    @classmethod
    def of(cls, rows: pl.DataFrame, spill: Spill) -> "Dated":
        """`rows` has `text`, `time` and `account`. Only an account may be null."""
        facts = rows.select("time", account=account_codes(rows["account"]))
        size = int(rows["text"].str.len_bytes().cast(pl.Int64).sum())
        return cls(spill.hold(rows.select("text")), facts, size)


class Ranked(NamedTuple):
    texts: Held[pl.DataFrame]
    rows: Held[pl.DataFrame]
    """Each text's `account`, and its `rank` in the timeline, which is -1 for a copy."""
    size: int


@dataclass(frozen=True)
class Timeline:
    parts: Sequence[Ranked]
    times: pl.Series
    """By rank."""
    period_starts: NDArray[np.int64]
    """The first rank of each period that has any, and the number of ranks. The last is the recent one."""
    start: datetime
    since: datetime
    end: datetime
    """From `start` to `end` is the archive's span. A few stray times may lie far outside it."""

    @classmethod
    def of(
        cls, parts: Sequence[Dated], since: datetime | None, cut_past: CutPast, work: Work, spill: Spill
    ) -> Self:
        facts = pl.concat((part.facts for part in parts), rechunk=True)
        order = facts.select(pl.arg_sort_by("time", maintain_order=True)).to_series().to_numpy()
        times = facts["time"].gather(order)
        start, end = _span(times)
        if start == end:
            raise MastheadError(f"Every text is dated {moment(start)}, so no word can rise. Set --time.")
        if since is None:
            since = end - (end - start) * _RECENT_SHARE
        if not times[0] < since <= times[-1]:
            raise MastheadError(
                f"--since {moment(since)} leaves nothing to compare: the texts run from "
                f"{moment(times[0])} to {moment(times[-1])}."
            )
        bounds = [*sorted(each for each in cut_past(times, start, since) if each < since), since]
        texts = [part.texts for part in parts]
        clusters = find_copies_in_parts(texts, "text", work, spill, order=order.astype(np.int64)).cluster
        kept = _first_of_periods(clusters, [0, *_rows_at(times, bounds), len(times)])
        order, times = order[kept], times.filter(kept)
        period_starts = np.unique([0, *_rows_at(times, bounds), len(times)])

        ranks = np.full(len(facts), -1, np.int32)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        rows = pl.DataFrame({"rank": ranks, "account": facts["account"]})
        rows = without_own_voice(rows, cut := int(period_starts[-2]))
        firsts = np.cumsum([0, *map(len, texts)]).tolist()
        ranked = [
            Ranked(part.texts, spill.hold(rows[first:last]), part.size)
            for part, (first, last) in zip(parts, pairwise(firsts), strict=True)
            if first < last
        ]
        left_out = f", leaving out {notes.counted(len(rows) - len(times), 'copy', 'copies')}"
        notes.tell(
            f"Comparing {notes.counted(len(times) - cut, 'text')} since {moment(since)} "
            f"with {cut:,} before{left_out if len(times) < len(rows) else ''}."
        )
        return cls(ranked, times, period_starts, start, since, end)

    @property
    def cut(self) -> int:
        """The first rank that is recent."""
        return int(self.period_starts[-2])

    def ranks_at(self, times: list[datetime]) -> NDArray[np.int64]:
        """The first rank at or after each time."""
        return _rows_at(self.times, times)


def _first_of_periods(clusters: NDArray[np.int64], period_starts: list[int]) -> NDArray[np.bool_]:
    """A text that is repeated all year counts once in each period, or its words would seem to fade."""
    kept: NDArray[np.bool_] = clusters == np.arange(len(clusters))
    for first, last in pairwise(period_starts):
        repeats = first + np.flatnonzero(clusters[first:last] < first)
        kept[repeats] = pl.Series(clusters[repeats]).is_first_distinct().to_numpy()
    return kept


def _rows_at(times: pl.Series, wanted: list[datetime]) -> NDArray[np.int64]:
    return times.search_sorted(pl.Series(wanted, dtype=times.dtype), "left").to_numpy().astype(np.int64)


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _span(times: pl.Series) -> tuple[datetime, datetime]:
    """The first and last time, but for a few that lie further from the rest than those span."""
    strays = len(times) // _ROWS_TO_A_STRAY + 1
    if len(times) > 10 * strays and (reach := times[-1 - strays] - times[strays]) > timedelta(0):
        near = times.filter((times[strays] - times <= reach) & (times - times[-1 - strays] <= reach))
        if len(near) < len(times):
            far = notes.counted(len(times) - len(near), "date")
            notes.tell(
                f"Taking the span to be {moment(near[0])} to {moment(near[-1])}, with {far} far outside."
            )
        return near[0], near[-1]
    return times[0], times[-1]
