"""The texts in order of time, without their copies, on either side of one date."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.mining.copies import find_copies

CutPast = Callable[[pl.Series, datetime, datetime], list[datetime]]
"""From the sorted times, their start and `since`: where the earlier texts are cut into periods."""

_RECENT_SHARE = 1 / 5
_ROWS_TO_A_STRAY = 200
_OWN_VOICE = 0.8


@dataclass(frozen=True)
class Timeline:
    texts: pl.Series
    times: pl.Series
    accounts: NDArray[np.int32]
    """Who wrote each text, numbered from 1. 0 is nobody who could be loud."""
    period_starts: NDArray[np.int64]
    """The first row of each period that has any, and the number of rows. The last is the recent one."""
    start: datetime
    since: datetime
    end: datetime
    """From `start` to `end` is the archive's span. A few stray times may lie far outside it."""

    @classmethod
    def of(cls, rows: pl.DataFrame, since: datetime | None, cut_past: CutPast, work: Work) -> Self:
        """`rows` has `text`, `time` and `account`. Only an account may be null."""
        rows = rows.sort("time", maintain_order=True)
        start, end = _span(rows["time"])
        if start == end:
            raise MastheadError(f"Every text is dated {moment(start)}, so no word can rise. Set --time.")
        if since is None:
            since = end - (end - start) * _RECENT_SHARE
        if not rows["time"][0] < since <= rows["time"][-1]:
            raise MastheadError(
                f"--since {moment(since)} leaves nothing to compare: the texts run from "
                f"{moment(rows['time'][0])} to {moment(rows['time'][-1])}."
            )
        times = rows["time"]
        bounds = [*sorted(each for each in cut_past(times, start, since) if each < since), since]
        # A text that is repeated all year counts once in each period, or its words would seem to fade.
        period = pl.Series(bounds, dtype=times.dtype).search_sorted(times, "right")
        copies = pl.DataFrame({"cluster": find_copies(rows["text"], work).cluster, "period": period})
        kept = rows.filter(copies.select(pl.struct(pl.all()).is_first_distinct()).to_series())
        period_starts = np.unique([0, *_rows_at(kept["time"], bounds), len(kept)])
        timeline = cls(kept["text"], kept["time"], _accounts(kept, since), period_starts, start, since, end)
        left_out = f", leaving out {notes.counted(len(rows) - len(kept), 'copy', 'copies')}"
        notes.tell(
            f"Comparing {notes.counted(len(kept) - timeline.cut, 'text')} since {moment(since)} "
            f"with {timeline.cut:,} before{left_out if len(kept) < len(rows) else ''}."
        )
        return timeline

    @property
    def cut(self) -> int:
        """The first row that is recent."""
        return int(self.period_starts[-2])

    def rows_at(self, times: list[datetime]) -> NDArray[np.int64]:
        """The first row at or after each time."""
        return _rows_at(self.times, times)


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


def _accounts(rows: pl.DataFrame, since: datetime) -> NDArray[np.int32]:
    """An account that writes nearly everything, before and since, is the archive's own voice and not loud."""
    numbers = rows["account"].cast(pl.String).str.strip_chars().replace("", None).rank("dense")
    accounts = numbers.fill_null(0).to_numpy().astype(np.int32)
    main = accounts == np.bincount(accounts).argmax()
    recent = (rows["time"] >= since).to_numpy()
    if min(main[recent].mean(), main[~recent].mean()) >= _OWN_VOICE:
        accounts[main] = 0
    return accounts
