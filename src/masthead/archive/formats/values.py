"""Columns from Python values of any types, each typed from all of its values so that none is lost."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from masthead.archive.formats.header import unique_names

EXACT_IN_FLOAT = 2**53
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_NATIVE = (str, bool, int, float, bytes, date, datetime, time, timedelta, Decimal)


def from_records(records: Sequence[Mapping[Any, Any]]) -> pl.DataFrame:
    """A table with a column for every key, in the order of first appearance."""
    return from_columns(_columns_of(records))


def from_columns(columns: Iterable[tuple[Any, Sequence[Any]]]) -> pl.DataFrame:
    """A table from names and values. Nested objects become columns with dotted names."""
    flat = [column for name, values in columns for column in _flatten(str(name), values)]
    names = unique_names(name for name, _ in flat)
    return pl.DataFrame({name: to_series(values) for name, (_, values) in zip(names, flat, strict=True)})


def _columns_of(records: Sequence[Mapping[Any, Any]]) -> Iterator[tuple[Any, list[Any]]]:
    for key in dict.fromkeys(chain.from_iterable(records)):
        yield key, [record.get(key) for record in records]


def _flatten(name: str, values: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    if dict not in set(map(type, values)):
        yield name, values
        return
    others = [None if type(value) is dict else value for value in values]
    if any(value is not None for value in others) or not any(values):
        yield name, others
    for key, inner in _columns_of([value if type(value) is dict else {} for value in values]):
        yield from _flatten(f"{name}.{key}", inner)


def to_series(values: Sequence[Any]) -> pl.Series:
    """The values in the one type that holds them all exactly, which is text if no other does."""
    kinds = _kinds(values)
    if kinds not in ({str}, {int}):
        values = [_plain(value) for value in values]
        kinds = _kinds(values)
    if any(issubclass(kind, _LISTS) for kind in kinds):
        return _to_lists(values)
    try:
        if kinds == {int}:
            return pl.Series(values, dtype=pl.Int64)
        if kinds == {int, float} and all(abs(v) <= EXACT_IN_FLOAT for v in values if type(v) is int):
            return pl.Series(values, dtype=pl.Float64)
        if len(kinds) == 1 and kinds.issubset(_NATIVE) and not _has_offsets(values, kinds):
            return pl.Series(values)
    except (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
        pass  # an id past 64 bits, or half of a surrogate pair
    return pl.Series([None if value is None else _to_text(value) for value in values], dtype=pl.String)


def _kinds(values: Iterable[Any]) -> set[type]:
    return set(map(type, values)) - {type(None)}


def _has_offsets(values: Sequence[Any], kinds: set[type]) -> bool:
    """polars would move such times to one zone, and so change the publisher's own hour."""
    return kinds == {datetime} and any(value and value.tzinfo for value in values)


def _plain(value: Any) -> Any:
    """Python's own type for a NumPy scalar, and None for each library's missing value."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    is_missing = value != value if type(value) is float else type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing else value


def _to_lists(values: Sequence[Any]) -> pl.Series:
    """A lone value among lists is a list of one. Items that are themselves nested are kept as JSON."""
    lists = [_items(value) for value in values]
    items = to_series([_to_text(item) if isinstance(item, _LISTS) else item for item in chain(*lists)])
    flat = items.to_list()
    bounds = pairwise(accumulate(map(len, lists), initial=0))
    rows = [None if value is None else flat[a:b] for value, (a, b) in zip(values, bounds, strict=True)]
    # Built as a frame's rows: a Series would first make a Series of each list, which is far slower.
    schema = {"": pl.List(items.dtype)}
    return pl.DataFrame([(row,) for row in rows], schema=schema, orient="row").to_series()


def _items(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, _LISTS):
        return list(value)
    return [] if value is None or value == "" else [value]


def _to_text(value: Any) -> str:
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    # Posts that were cut to length can end in half an emoji, which UTF-8 cannot hold.
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
