"""Tables, columns and lists that a Python caller passes in. None of them is changed."""

import sys
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import Any

import polars as pl

from masthead.archive.formats.header import unique_names
from masthead.archive.formats.values import from_columns, from_records, to_series
from masthead.archive.table import Archive
from masthead.errors import MastheadError

_TABLE, _LIST = "the table", "the list"


def read_object(source: Any) -> Archive:
    pandas = sys.modules.get("pandas")  # a caller who has a pandas table has imported pandas
    if pandas and isinstance(source, pandas.Series | pandas.DataFrame):
        if bare := isinstance(source, pandas.Series):
            source = source.to_frame("text" if source.name is None else source.name)
        frame = _from_pandas(source)
        if not bare:
            frame = pl.DataFrame([*frame, *_from_index(source.index, frame.columns)])
        return Archive(frame, _TABLE, pandas_input=source, bare_texts=bare)
    if isinstance(source, pl.LazyFrame | pl.DataFrame):
        return Archive(source.collect() if isinstance(source, pl.LazyFrame) else source.clone(), _TABLE)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        column = source if isinstance(source, pl.Series) else pl.Series(source)
        if column.dtype == pl.Struct:
            return Archive(column.struct.unnest(), _TABLE)
        return Archive(column.to_frame(column.name or "text"), _TABLE, bare_texts=True)
    if isinstance(source, Mapping):
        return Archive(_from_mapping(source), _TABLE)
    if not _is_sequence(source):
        raise MastheadError(f"An archive is a path, a table or a list of texts, not {type(source).__name__}.")
    return _from_list(_to_list(source))


def _is_sequence(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_scalar and not isinstance(value, Set | Mapping)


def _to_list(values: Any) -> list[Any]:
    if type(values) is list:
        return values
    is_text_array = getattr(getattr(values, "dtype", None), "kind", "") in ("U", "T", "O")
    return list(values.tolist() if is_text_array else values)


def _from_pandas(table: Any) -> pl.DataFrame:
    names = unique_names(map(str, table.columns))
    return pl.DataFrame({name: _from_pandas_column(table.iloc[:, i]) for i, name in enumerate(names)})


def _from_index(index: Any, taken: list[str]) -> list[pl.Series]:
    """Named levels, and an unnamed one of times. pandas users keep their times and ids there."""
    columns: dict[str, pl.Series] = {}
    for place, name in enumerate(index.names):
        level = index.get_level_values(place)
        if name is None and level.dtype.kind == "M":
            name = "time"
        if name is not None and str(name).casefold() not in map(str.casefold, [*taken, *columns]):
            columns[str(name)] = _from_pandas_column(level.to_series())
    return [column.rename(name) for name, column in columns.items()]


def _from_pandas_column(column: Any) -> pl.Series:
    kind = column.dtype.name
    if kind == "category":
        return _from_pandas_column(column.astype(object))
    if kind == "object" or kind.startswith(("period", "interval", "complex", "Sparse")):
        return to_series(column.tolist())
    return pl.Series(column.rename(""), nan_to_null=True)


def _from_mapping(columns: Mapping[Any, Any]) -> pl.DataFrame:
    if not all(map(_is_sequence, columns.values())):
        return from_records([columns])
    lists = {name: _to_list(values) for name, values in columns.items()}
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{name!r} has {len(values)}" for name, values in lists.items())
        raise MastheadError(f"The columns of {_TABLE} differ in length: {lengths}.")
    return from_columns(lists.items())


def _from_list(items: list[Any]) -> Archive:
    if items and isinstance(items[0], str):
        # The usual list needs no look at each item's type, which would cost as much as predicting it.
        with suppress(TypeError, ValueError):
            return Archive(pl.Series("text", items, pl.String).to_frame(), _LIST, bare_texts=True)
    if any(issubclass(kind, Mapping) for kind in set(map(type, items))):
        if not all(isinstance(item, Mapping | None) for item in items):
            raise MastheadError("The list mixes dicts with other values. Give either texts or dicts.")
        return Archive(from_records([item or {} for item in items]), _LIST)
    texts = to_series(items)
    if texts.dtype == pl.List and texts.list.len().max() == 1:  # an array of shape (n, 1)
        texts = texts.list.first()
    if texts.dtype in (pl.List, pl.Binary):
        raise MastheadError("The list must hold texts (str), or dicts that name their columns.")
    return Archive(texts.cast(pl.String).to_frame("text"), _LIST, bare_texts=True)
