"""From a lot's rows to its users' sums of interests."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.archive.memory import require_memory
from masthead.archive.spill import Held, Spill
from masthead.audience.dealing import Stacked
from masthead.audience.interests import UNPLACED, Placing, place
from masthead.audience.lots import SIZE, Lot
from masthead.audience.reads import faded
from masthead.audience.stories import Stories

PRIOR_POSTS = 2
"""Everyone starts with this many posts of the average user's."""
RUN_BYTES = 1 << 25
_ROOM_A_BYTE, _ROOM_A_CELL = 4, 40
_LOTS_IN_THE_BUDGET = 8
MOST_ROWS_A_TASK = 1 << 19


class Sums(NamedTuple):
    """Of those users of a lot who have a placed post, in order. A group is a user, or a month of one."""

    users: Held[pl.DataFrame]
    """`user, posts`."""
    by_user: Held[NDArray[np.float64]]
    groups: Held[pl.DataFrame]
    """`user, month`, and the user's `number` in the lot."""
    by_group: Held[NDArray[np.float64]]
    counts: Held[NDArray[np.int64]]
    """By group and interest."""
    votes: NDArray[np.float64]
    """For the average. A user counts for at most one, however much they post."""
    posts: Held[pl.DataFrame]
    """The placed ones, if kept: `user` and `interest` as numbers, `confidence, weight, time, story`."""
    stories: Stacked


Summed = tuple[Sums | None, Counter[str]]
"""With counts of the `copies`, the posts `placed` and `unplaced`, and the users `drawn` and `lost`."""


@dataclass(frozen=True)
class Summing:
    stories: Stories
    parents: NDArray[np.int64]
    half_life: float | None
    monthly: bool
    min_confidence: float
    keeps_posts: bool
    spill: Spill

    def of_lots(self, lots: list[Lot], work: Work) -> list[Summed]:
        """A lot is one task. One that a very active user swells has its own steps spread instead."""
        most = work.budget // _LOTS_IN_THE_BUDGET
        small = {
            at: lot for at, lot in enumerate(lots) if lot.size <= most and len(lot.rows) <= MOST_ROWS_A_TASK
        }
        cells = len(self.parents) * max((len(lot.rows) for lot in small.values()), default=0)
        memory = _ROOM_A_BYTE * max((lot.size for lot in small.values()), default=0) + _ROOM_A_CELL * cells
        found = work.spread(self._of_small, list(small.values()), "Drawing portraits", memory)
        done = dict(zip(small, found, strict=True))
        return [done.get(at) or self._of(lot, lot.rows, work, self.spill) for at, lot in enumerate(lots)]

    def _of_small(self, lot: Lot, work: Work) -> Summed:
        in_memory = Spill()
        return self._of(lot, Stacked([in_memory.hold(lot.rows.load())]), work, in_memory)

    def _of(self, lot: Lot, rows: Stacked, work: Work, steps: Spill) -> Summed:
        posts = self._grouped(_each_once(self.stories.posts(rows, work, steps)))
        width, groups = len(self.parents), posts["group"][-1] + 1
        subject = f"Summing {width:,} interests for {groups:,} portraits at once"
        require_memory(_ROOM_A_CELL * width * groups, work.memory, subject)
        placing = self._placing(posts, self.stories.of_lot(rows), work)
        placed = posts.with_columns(interest=placing.best, confidence=placing.confidence)
        placed = placed.filter(pl.col("interest") != UNPLACED).with_columns(pl.col("number").rle_id())
        drawn = placed["number"].n_unique()
        counts = Counter(
            copies=len(rows) - len(posts),
            placed=len(placed),
            unplaced=len(posts) - len(placed),
            drawn=drawn,
            lost=posts["number"][-1] + 1 - drawn,
        )
        return self._sums(placed, placing.sums, self.stories.of_lot(lot.rows)) if drawn else None, counts

    def _grouped(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Within a group they lie as their stories do, which are then read from few pages."""
        month = pl.col("time").dt.truncate("1mo") if self.monthly else pl.lit(None, pl.Date)
        posts = posts.with_columns(month=month).with_columns(group=pl.struct("number", "month").rle_id())
        weight = 1.0 if self.half_life is None else faded(self.half_life, "group")
        return posts.with_columns(weight=weight).sort("group", "story")

    def _placing(self, posts: pl.DataFrame, stories: Stacked, work: Work) -> Placing:
        runs = chunk_rows(np.concatenate([[0], posts[SIZE].to_numpy().cumsum(dtype=np.int64)]), RUN_BYTES)
        task = partial(_place_run, self.stories, stories, self.parents, self.min_confidence)
        items = [posts.select("story", "group", "weight")[run] for run in runs]
        whole = Placing.of(len(posts), posts["group"][-1] + 1, len(self.parents))
        parts = work.spread(task, items, "Placing posts", _ROOM_A_BYTE * RUN_BYTES)
        for run, part in zip(runs, parts, strict=True):
            whole.best[run], whole.confidence[run] = part.best, part.confidence
            whole.sums[posts["group"][run.start] :][: len(part.sums)] += part.sums
        return whole

    def _sums(self, placed: pl.DataFrame, sums: NDArray[np.float64], stories: Stacked) -> Sums:
        groups = placed.filter(pl.col("group").is_first_distinct())
        group = placed["group"].rle_id().to_numpy().astype(np.int64)
        sums = _as_posts(sums[groups["group"].to_numpy()], group, placed["weight"].to_numpy())
        counts = np.bincount(group * sums.shape[1] + placed["interest"].to_numpy(), minlength=sums.size)
        firsts = np.unique(groups["number"].to_numpy(), return_index=True)[1]
        overall = np.add.reduceat(sums, firsts) if self.monthly else sums
        users = groups[firsts].select("user", posts=np.bincount(placed["number"].to_numpy()))
        kept = placed.select("interest", "confidence", "weight", "time", "story", user="number")
        by_group = self.spill.hold(sums)
        return Sums(
            self.spill.hold(users),
            self.spill.hold(overall) if self.monthly else by_group,
            self.spill.hold(groups.select("user", "month", "number")),
            by_group,
            self.spill.hold(counts.reshape(sums.shape)),
            (overall / (overall.sum(axis=1, keepdims=True) + PRIOR_POSTS)).sum(axis=0),
            self.spill.hold(kept if self.keeps_posts else kept.clear()),
            stories,
        )


def _each_once(posts: pl.DataFrame) -> pl.DataFrame:
    """Each user's posts in order of time, less those that copy an earlier one, with the user's `number`."""
    users = posts.select(pl.col("user").unique().sort()).with_row_index("number")
    ordered = posts.join(users, on="user", maintain_order="left").sort(
        "number", "time", nulls_last=True, maintain_order=True
    )
    own_cluster = pl.col("number").cast(pl.Int64) * 2**32 + pl.col("cluster")
    return ordered.filter(own_cluster.is_first_distinct()).drop("cluster")


def _place_run(
    source: Stories,
    stories: Stacked,
    parents: NDArray[np.int64],
    min_confidence: float,
    posts: pl.DataFrame,
    work: Work,
) -> Placing:
    groups = (posts["group"] - posts["group"][0]).to_numpy()
    chances = source.chances(stories, posts["story"].to_numpy(), work)
    placing, done = Placing.of(len(posts), groups[-1] + 1, len(parents)), 0
    weights = posts["weight"].to_numpy()
    for chunk in chances:
        rows = slice(done, done := done + len(chunk.values))
        own = Placing(placing.best[rows], placing.confidence[rows], placing.sums)
        place(chunk, parents, groups[rows], own, weights[rows], min_confidence)
    return placing


def _as_posts(
    sums: NDArray[np.float64], group: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each row scaled to the number of equal posts that would say as much: Kish's effective sample size."""
    squares = np.bincount(group, weights**2).clip(min=np.finfo(float).tiny)
    return np.asarray(sums * (np.bincount(group, weights) / squares)[:, np.newaxis])
