"""One set of columns for several files, or for the parts of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from masthead.archive.formats.values import EXACT_IN_FLOAT

Kinds = dict[str, tuple[pl.DataType, bool]]
"""For each column its type, and whether any cell is filled."""


def kinds_of(frame: pl.DataFrame) -> Kinds:
    return {column.name: (column.dtype, column.null_count() < len(column)) for column in frame}


@dataclass(frozen=True)
class United:
    """All columns, each in a type that rounds none of its cells. Names that differ only in case are one."""

    types: dict[str, pl.DataType]
    spellings: dict[str, str]

    @classmethod
    def of(cls, tables: Iterable[Kinds]) -> Self:
        spellings: dict[str, str] = {}
        found: dict[str, dict[tuple[pl.DataType, bool], None]] = {}
        for kinds in tables:
            for name, united in _respelt(kinds, spellings).items():
                found.setdefault(united, {})[kinds[name]] = None
        return cls({name: _shared_type(list(kinds)) for name, kinds in found.items()}, spellings)

    def own_names(self, names: Iterable[str], wanted: Iterable[str]) -> list[str]:
        """Those of a table's columns that become the `wanted` ones."""
        wanted = set(wanted)
        return [name for name, united in _respelt(names, self.spellings).items() if united in wanted]

    def conform(self, frame: pl.DataFrame, rows: int, wanted: Iterable[str] | None = None) -> pl.DataFrame:
        own = {united: frame[name] for name, united in _respelt(frame.columns, self.spellings).items()}
        return pl.DataFrame(
            {name: as_type(own.get(name), self.types[name], rows) for name in wanted or self.types}
        )


def _respelt(names: Iterable[str], spellings: dict[str, str]) -> dict[str, str]:
    names = list(names)
    if len(set(map(str.casefold, names))) < len(names):
        spellings.update({name: name for name in names if name != name.casefold()})
        return {name: name for name in names}
    return {name: spellings.get(name) or spellings.setdefault(name.casefold(), name) for name in names}


def _shared_type(kinds: list[tuple[pl.DataType, bool]]) -> pl.DataType:
    types = [dtype for dtype, is_filled in kinds if is_filled] or [kinds[0][0]]
    if len(types) == 1:
        return types[0]
    if all(dtype.is_integer() for dtype in types):
        return pl.concat(
            [pl.DataFrame(schema={"": dtype}) for dtype in types], how="vertical_relaxed"
        ).dtypes[0]
    return pl.List(pl.String) if any(dtype == pl.List for dtype in types) else pl.String()


def type_in_one_file(stretches: Iterable[pl.Series]) -> pl.DataType:
    """The type of a column of Python's values, from its stretches: as if it had been typed all at once."""
    types, has_lists, has_blanks, is_exact = set(), False, False, True
    for column in stretches:
        has_lists |= column.dtype == pl.List
        items = (column.explode() if column.dtype == pl.List else column).drop_nulls()
        if column.dtype == pl.String and (items == "").all():
            has_blanks = True  # which among lists are empty ones
        elif len(items):
            types.add(items.dtype)
        is_exact &= items.dtype != pl.Int64 or items.is_between(-EXACT_IN_FLOAT, EXACT_IN_FLOAT).all()
    if is_exact and types == {pl.Int64(), pl.Float64()}:
        types = {pl.Float64()}
    dtype = types.pop() if len(types) == 1 and (has_lists or not has_blanks) else pl.String()
    return pl.List(dtype) if has_lists else dtype


def as_type(column: pl.Series | None, dtype: pl.DataType, rows: int) -> pl.Series:
    if column is not None and column.dtype == dtype:
        return column
    if column is None or column.null_count() == rows:
        return pl.Series(dtype=dtype).extend_constant(None, rows)
    if column.dtype == pl.Struct:
        column = column.struct.json_encode()
    if not isinstance(dtype, pl.List) or column.dtype == pl.List:
        return column.cast(dtype)
    cell = pl.first()
    empty = pl.when(cell.cast(pl.String) == "").then(pl.lit([], dtype))
    listed = empty.when(cell.is_not_null()).then(pl.list(cell.cast(dtype.inner, strict=False)))
    return column.to_frame().select(listed).to_series()
