"""The names in a column, such as a story's authors. Each distinct cell is read once."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.cells import is_missing_word
from masthead.text.folding import chunk_fingerprints
from masthead.text.utf8 import Utf8

_BETWEEN_ITEMS = re.compile("\n")
_BETWEEN_AUTHORS = re.compile(r"[\n;|,，、；]| and | & ")
_FEW_CELLS = 8
"""So few are read sooner than told apart."""
_AROUND_A_NAME = " \t\r\u00a0\u3000[]'\""


@dataclass(frozen=True)
class Names:
    """Story `rows[i]` has the name `spellings[numbers[i]]`. Stories are in order."""

    stories: int
    rows: NDArray[np.int64]
    numbers: NDArray[np.int64]
    spellings: pl.Series

    @classmethod
    def of(cls, stories: pl.DataFrame, column: str) -> Self:
        """An absent column has no names."""
        cells = stories.get_column(column, default=None)
        if cells is None or cells.null_count() == len(cells):
            return cls(len(stories), np.zeros(0, np.int64), np.zeros(0, np.int64), pl.Series(dtype=pl.String))
        between = _BETWEEN_AUTHORS if column == "authors" and not cells.dtype.is_nested() else _BETWEEN_ITEMS
        distinct, codes = _distinct(cells)
        lists = [_names_in(cell or "", between) for cell in _as_text(distinct).to_list()]
        by_cell = np.array(list(map(len, lists)))
        sizes, firsts = by_cell[codes], (by_cell.cumsum() - by_cell)[codes]
        rows = np.repeat(np.arange(len(codes)), sizes)
        numbers = np.arange(len(rows)) + (firsts - sizes.cumsum() + sizes)[rows]
        return cls(len(stories), rows, numbers, pl.Series(list(chain(*lists)), dtype=pl.String))

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """Equal for names that differ only in case, spacing and punctuation."""
        if not len(self.rows):
            return np.zeros(0, np.uint64)
        return chunk_fingerprints(Utf8.of(self.spellings))[self.numbers]

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """How many each story has."""
        return np.bincount(self.rows, minlength=self.stories)

    @property
    def ranks(self) -> NDArray[np.int64]:
        """Each name's place among its story's."""
        return np.asarray(np.arange(len(self.rows)) - (self.sizes.cumsum() - self.sizes)[self.rows])

    @property
    def lowered(self) -> pl.Series:
        return self.spellings.str.to_lowercase().gather(self.numbers)

    def lists(self) -> pl.Series:
        """For each story its names, which may be none."""
        spelt, sizes = self.spellings.gather(self.numbers), self.sizes
        named = (
            pl.DataFrame({"row": self.rows, "name": spelt}).group_by("row", maintain_order=True).agg("name")
        )
        lists = pl.concat([pl.Series("name", [[]], pl.List(pl.String)), named["name"]])
        return lists.gather(np.cumsum(sizes > 0) * (sizes > 0))


def _distinct(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int64]]:
    """Some of the cells, and which of those each one equals."""
    if len(cells) <= _FEW_CELLS:
        return cells, np.arange(len(cells))
    hashes, codes = np.unique(cells.hash().to_numpy(), return_inverse=True)
    examples = np.empty(len(hashes), np.int64)
    examples[codes] = np.arange(len(codes))
    return cells.gather(examples), codes


def _names_in(cell: str, between: re.Pattern[str]) -> list[str]:
    names = dict.fromkeys(name.strip(_AROUND_A_NAME) for name in between.split(cell))
    return [name for name in names if not is_missing_word(name)]


def _as_text(cells: pl.Series) -> pl.Series:
    """A list's items are a line each, a record stands for its name, and pandas' `7.0` for 7."""
    kind = cells.dtype
    if isinstance(kind, pl.List | pl.Array):
        lists = cells.cast(pl.List(kind.inner))
        if kind.inner != pl.String:
            lists = lists.list.eval(_spelt(pl.element(), kind.inner))
        return lists.list.join("\n")
    return cells if kind == pl.String else pl.select(_spelt(pl.lit(cells), kind)).to_series()


def _spelt(cells: pl.Expr, kind: object) -> pl.Expr:
    if isinstance(kind, pl.Struct):
        field = next((each for each in kind.fields if "name" in each.name.lower()), kind.fields[0])
        return _spelt(cells.struct.field(field.name), field.dtype)
    if isinstance(kind, pl.List):
        return cells.list.eval(_spelt(pl.element(), kind.inner)).list.join("\n")
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if kind in (pl.Float32, pl.Float64) else text
