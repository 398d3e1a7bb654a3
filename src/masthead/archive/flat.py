"""Readable text for the values that a file format has no type for."""

import polars as pl


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The table in numbers, truth values and texts alone: lists and records become JSON."""
    return pl.DataFrame({column.name: flat_column(column) for column in frame})


def flat_column(column: pl.Series) -> pl.Series:
    """One column of `flat`."""
    column = _json_ready(column)
    if not column.dtype.is_nested():
        return column
    # polars encodes only records, so each value is wrapped in one and cut out again.
    wrapped = pl.DataFrame({"v": column}).to_struct().struct.json_encode()
    return wrapped.str.slice(len('{"v":')).str.head(-1).set(column.is_null(), None).alias(column.name)


def json_ready(frame: pl.DataFrame) -> pl.DataFrame:
    """The table with times and durations in ISO 8601 and bytes in hexadecimal, at any depth."""
    return pl.DataFrame({column.name: _json_ready(column) for column in frame})


def _json_ready(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Object:
        texts = [None if value is None else str(value) for value in column]
        return pl.Series(column.name, texts, dtype=pl.String)
    return (
        pl.DataFrame({"v": column}).select(_spelt(pl.col("v"), column.dtype)).to_series().alias(column.name)
    )


def _spelt(value: pl.Expr, dtype: object) -> pl.Expr:
    match dtype:
        case pl.Datetime(time_zone=zone):
            return value.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zone else ""))
        case pl.Time():
            return value.dt.to_string("%H:%M:%S%.f")
        case pl.Date() | pl.Duration():
            return value.dt.to_string("iso")
        case pl.Binary():
            return value.bin.encode("hex")
        case pl.Categorical() | pl.Enum() | pl.Null():
            return value.cast(pl.String)
        case pl.Array(inner=inner):
            return _spelt(value.arr.to_list(), pl.List(inner))
        case pl.List(inner=inner):
            return value.list.eval(_spelt(pl.element(), inner))
        case pl.Struct(fields=fields) if fields:
            spelt = (
                _spelt(value.struct[at], field.dtype).alias(field.name) for at, field in enumerate(fields)
            )
            return pl.when(value.is_not_null()).then(pl.struct(spelt))
    return value
