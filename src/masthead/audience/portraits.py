"""From each user's sums to their shares of interests."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.audience.interests import Interests
from masthead.audience.summing import PRIOR_POSTS, Summed, Sums
from masthead.errors import MastheadError

ROWS_A_PART = 1 << 20
ROOM_A_ROW = 80
"""Bytes, of the table."""


@dataclass(frozen=True)
class Portraits:
    interests: Interests
    lots: list[Sums]
    average: NDArray[np.float64]
    users: int
    posts: int
    """The placed ones."""

    @classmethod
    def of(cls, interests: Interests, summed: list[Summed]) -> Self:
        lots, counts = [sums for sums, _ in summed if sums], sum((each for _, each in summed), Counter[str]())
        if copies := counts["copies"]:
            notes.tell(
                f"Left out {notes.counted(copies, 'copy', 'copies')} of what the same user already had."
            )
        if not lots:
            raise MastheadError(
                "The model can place none of these posts. Check --text and --min-confidence, "
                "and that it was trained on their language."
            )
        if unplaced := counts["unplaced"]:
            lost = f", and so {notes.counted(counts['lost'], 'user')}" if counts["lost"] else ""
            notes.warn(f"Left out {notes.counted(unplaced, 'post')} that the model cannot place{lost}.")
        votes = np.sum([lot.votes for lot in lots], axis=0)
        return cls(interests, lots, votes / votes.sum(), counts["drawn"], counts["placed"])

    @property
    def rows(self) -> int:
        return len(self.interests.names) * sum(len(lot.groups) for lot in self.lots)

    def table(self, monthly: bool, work: Work) -> Iterator[pl.DataFrame]:
        """In parts."""
        step = max(ROWS_A_PART // len(self.interests.names), 1)
        spans = [
            (lot, np.arange(first, min(first + step, len(lot.groups))))
            for lot in self.lots
            for first in range(0, len(lot.groups), step)
        ]
        task = partial(_table, self.interests.names, self.average, monthly)
        return work.spread(task, spans, "Writing portraits", 2 * ROOM_A_ROW * ROWS_A_PART)


def pulled(sums: NDArray[np.float64], toward: NDArray[np.float64]) -> NDArray[np.float64]:
    shares = sums + PRIOR_POSTS * toward
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _table(
    names: pl.DataFrame,
    average: NDArray[np.float64],
    monthly: bool,
    span: tuple[Sums, NDArray[np.int64]],
    _: Work,
) -> pl.DataFrame:
    """A row for each group and interest, each group's largest share first."""
    lot, rows = span
    groups = lot.groups.load(rows)
    shares = pulled(lot.by_user.load(groups["number"].to_numpy()), average)
    shares = pulled(lot.by_group.load(rows), shares) if monthly else shares
    interest = np.argsort(-shares, axis=1, kind="stable").ravel()
    group = np.arange(len(groups)).repeat(len(names))
    cell = group * len(names) + interest
    period = {"period": pl.col("month").dt.to_string("%Y-%m")} if monthly else {}
    table = groups.select("user", **period)[group].hstack(names[interest])
    return table.with_columns(share=shares.ravel()[cell].round(12), posts=lot.counts.load(rows).ravel()[cell])
