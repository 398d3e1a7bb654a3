"""What was known when a story was published: the order of the past, and running means over it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.facts_names import Names

DAY = 86_400.0
MOST_REMEMBERED = 20_000
"""A model keeps this many of the latest stories one by one. Of earlier ones it keeps only totals."""
_MOST_NAMES = 200_000

Places = NDArray[np.int64]


def seconds_of(stories: pl.DataFrame, role: str = "time") -> NDArray[np.float64]:
    """Since 1970; NaN where a story has no such time."""
    if role not in stories or stories[role].null_count() == len(stories):
        return np.full(len(stories), np.nan)
    return np.asarray(stories[role].dt.epoch("ms").to_numpy() / 1000)


@dataclass(frozen=True)
class Clock:
    """How much of a model's history a new story may see."""

    stories: int
    finished: NDArray[np.float64]
    """When the counts of the latest dated stories were finished, in order. Empty without times."""
    forgotten: int
    """How many stories came before those."""

    def visible(self, stories: pl.DataFrame) -> Places:
        """How many of the first stories of history each may see. One without a time is published now."""
        places = self.finished.searchsorted(seconds_of(stories))
        # One that is older than all that is remembered sees nothing, rather than its own future.
        return np.where(places == len(self.finished), self.stories, (self.forgotten + places) * (places > 0))


@dataclass(frozen=True)
class Timeline:
    """Training stories in the order in which their counts became known.

    Without times the order is drawn at random, so that a story still never sees its own count.
    Undated stories among dated ones come last, where no dated one sees them.
    """

    order: Places
    visible: Places
    """For each story, how many of the first in `order` were finished before it was published."""
    dated: int
    """How many of the first in `order` are there by their time."""
    clock: Clock

    @classmethod
    def of(cls, stories: pl.DataFrame, settle: float, seed: int) -> Self:
        """A count is finished `settle` days after publication."""
        times, rows = seconds_of(stories), len(stories)
        undated = np.isnan(times)
        dated = 0 if 2 * undated.sum() > rows else int((~undated).sum())
        order = times.argsort(kind="stable") if dated else np.random.default_rng(seed).permutation(rows)
        finished, places = times[order[:dated]] + settle * DAY, order.argsort()
        visible = np.where(undated, places, finished.searchsorted(times)) if dated else places
        forgotten = max(0, dated - MOST_REMEMBERED)
        return cls(order, visible, dated, Clock(rows, finished[forgotten:], forgotten))

    @property
    def places(self) -> Places:
        """Each story's place in `order`."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return places


@dataclass(frozen=True)
class PastTotals:
    """For each name, the running sum and number of its stories' values, after each of those stories."""

    stories: int
    names: NDArray[np.uint64]
    entries: NDArray[np.int64]
    """Sorted: the name's number times `stories`, plus the story's place in the timeline."""
    sums: NDArray[np.float64]
    sizes: NDArray[np.int32]

    def __post_init__(self) -> None:
        if not self.entries.shape == self.sums.shape == self.sizes.shape:
            raise ValueError("the totals do not fit their entries")

    @classmethod
    def of(cls, names: Names, values: NDArray[np.float64], timeline: Timeline) -> Self:
        """`values` are by story; NaN is none."""
        has_value, stories = ~np.isnan(values[names.rows]), len(values)
        rows = names.rows[has_value]
        distinct, numbers = np.unique(names.hashes[has_value], return_inverse=True)
        ledger = (
            pl.DataFrame({"entry": numbers * stories + timeline.places[rows], "value": values[rows]})
            .sort("entry")
            .with_columns(name=pl.col("entry") // stories)
            .select(
                "entry",
                pl.col("value").cum_sum().over("name"),
                size=pl.col("value").cum_count().over("name").cast(pl.Int32),
            )
        )
        return cls(stories, distinct, *(column.to_numpy() for column in ledger))

    def before(self, names: Names, visible: Places) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each story, the sum and the number of the visible values of all its names."""
        if not len(self.entries):
            return np.zeros(len(visible)), np.zeros(len(visible))
        numbers = self.names.searchsorted(names.hashes).clip(max=len(self.names) - 1)
        last = self.entries.searchsorted(numbers * self.stories + visible[names.rows]) - 1
        found = (self.names[numbers] == names.hashes) & (last >= 0)
        found &= self.entries[last] // self.stories == numbers
        rows, last = names.rows[found], last[found]
        sums, sizes = (np.bincount(rows, each[last], len(visible)) for each in (self.sums, self.sizes))
        return sums.astype(np.float64), sizes.astype(np.float64)

    def bounded(self, clock: Clock) -> Self:
        """With one entry a name for all that the clock has forgotten, and only the latest names."""
        numbers, places = np.divmod(self.entries, self.stories)
        recent = places >= (clock.forgotten if len(clock.finished) else self.stories)
        last_of_name = np.diff(numbers, append=-1) != 0
        keep = recent | last_of_name | np.roll(recent, -1)
        latest = np.zeros(len(self.names), np.bool_)
        latest[places[last_of_name].argsort(kind="stable")[-_MOST_NAMES:]] = True
        keep &= latest[numbers]
        entries = (np.cumsum(latest) - 1)[numbers[keep]] * self.stories + places[keep]
        return replace(
            self, names=self.names[latest], entries=entries, sums=self.sums[keep], sizes=self.sizes[keep]
        )
