"""Dealing the rows of an archive's parts into lots, each of which can be worked on alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.spill import Held, Spill


def deal(rows: pl.DataFrame, lots: NDArray[Any], count: int, spill: Spill) -> list[Held[pl.DataFrame]]:
    """For each of `count` lots, the rows that have its number in `lots`, in their order."""
    order = np.argsort(lots.astype(np.min_scalar_type(count)), kind="stable")
    held = spill.hold(rows[order])
    return [held.within(*span) for span in pairwise(lots[order].searchsorted(np.arange(count + 1)))]


@dataclass(frozen=True)
class Stacked:
    """Held tables, put end to end."""

    each: Sequence[Held[pl.DataFrame]]

    @classmethod
    def of(cls, tables: Sequence[Held[pl.DataFrame]]) -> "Stacked":
        return cls([table for table in tables if len(table)] or tables[:1])

    def __len__(self) -> int:
        return sum(map(len, self.each))

    def load(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.concat([table.load(columns=columns) for table in self.each], rechunk=True)

    def take(self, rows: NDArray[Any], columns: Sequence[str] | None = None) -> pl.DataFrame:
        if len(self.each) == 1 or not len(rows):
            return self.each[0].load(rows, columns)
        order, firsts = np.argsort(rows), np.cumsum([0, *map(len, self.each)])
        wanted = np.split(rows[order], rows[order].searchsorted(firsts[1:-1]))
        found = [
            table.load(own - first, columns)
            for table, own, first in zip(self.each, wanted, firsts, strict=False)
            if len(own)
        ]
        return pl.concat(found, rechunk=True)[np.argsort(order)]
