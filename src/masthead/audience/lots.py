"""Bringing each user's posts, or reads, together.

A lot has all the rows of a range of users, so the lots' portraits come out in order. The ranges depend on
the rows alone, never on where the archive's parts are cut.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.parts import Parts
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.audience.dealing import Stacked, deal
from masthead.audience.reads import names
from masthead.errors import MastheadError

LOT_ROWS = 1 << 17
SIZE = "size"
"""The column with about how many bytes it takes to place a row."""
_SAMPLED_A_LOT = 1024


class Lot(NamedTuple):
    rows: Stacked
    """`user`, `time`, `SIZE` and what leads to the story, in the archive's order."""
    size: int


class _Dealt(NamedTuple):
    """One part."""

    rows: list[Held[pl.DataFrame]]
    sizes: NDArray[np.float64]
    dated: int
    undated: int


def deal_by_user(
    parts: Parts,
    user: str,
    read: Callable[[Archive], pl.DataFrame],
    columns: list[str],
    *,
    weighs_times: bool,
    needs_times: bool,
) -> list[Lot]:
    """`read` makes a lot's rows from a part's `columns`. With `needs_times`, rows without one go."""
    dealer = _Dealer(read, _first_users(parts, user), needs_times, parts.spill)
    dealt = list(parts.map(dealer.deal, "Sorting by user", columns))
    if not any(part.dated + part.undated for part in dealt):
        raise MastheadError(f"No row of {parts.name} gives a user something to portray. See --user and --id.")
    if weighs_times:
        if not any(part.dated for part in dealt):
            raise MastheadError(
                f"--by and --half-life need times, and {parts.name} has none. Name them with --time."
            )
        if undated := sum(part.undated for part in dealt):
            fate = "left out" if needs_times else "counted as their user's oldest"
            notes.warn(f"Rows with no time are {fate}: {undated:,} of them.")
    sizes = np.sum([part.sizes for part in dealt], axis=0)
    stacks = map(Stacked.of, zip(*(part.rows for part in dealt), strict=True))
    return [Lot(rows, int(size)) for rows, size in zip(stacks, sizes, strict=True) if len(rows)]


@dataclass(frozen=True)
class _Dealer:
    read: Callable[[Archive], pl.DataFrame]
    first_users: pl.Series
    """Of each lot but the first."""
    needs_times: bool
    spill: Spill

    def deal(self, part: Archive, _: Work) -> _Dealt:
        rows = self.read(part).cast({"user": self.first_users.dtype})
        dated, undated = rows["time"].count(), rows["time"].null_count()
        rows = rows.drop_nulls("time") if self.needs_times else rows
        lots, count = (
            self.first_users.search_sorted(rows["user"], "right").to_numpy(),
            len(self.first_users) + 1,
        )
        sizes = np.bincount(lots, rows[SIZE].to_numpy(), count).astype(np.float64)
        return _Dealt(deal(rows, lots, count, self.spill), sizes, dated, undated)


def _first_users(parts: Parts, column: str) -> pl.Series:
    sampled = parts.map(partial(_every, max(LOT_ROWS // _SAMPLED_A_LOT, 1)), "Reading users", [column])
    # Relaxed, since numbers may be whole in one part and not in another.
    users = pl.concat(sampled, how="vertical_relaxed").to_series().drop_nulls().sort()
    if parts.rows <= LOT_ROWS or users.is_empty():
        return users.clear()
    count = 2 * -(-parts.rows // (2 * LOT_ROWS))  # even, to keep two threads busy to the end
    return users.gather(np.arange(1, count) * len(users) // count).unique(maintain_order=True)


def _every(step: int, part: Archive, _: Work) -> pl.DataFrame:
    return names(part.frame.to_series()).gather_every(step, -part.first_row % step).to_frame()
