"""The time of day, where an archive keeps it in a column beside the date."""

import polars as pl

from masthead.archive.cells import is_missing, is_textual, spread_sample
from masthead.archive.date_parts import written_parts
from masthead.archive.role_names import name_rank

_CLOCK_NAMES = (
    "clock",
    "hour",
    "time of day",
    "uhrzeit",
    "heure",
    "hora",
    "ora",
    "ura",
    "saat",
    "時刻",
    "시간",
)
_SAMPLE = 50


def clock_beside(frame: pl.DataFrame, role: str) -> pl.Series | None:
    """The column of bare clocks for the role `time` or `collected`. Its name tells it from a duration."""
    for column in frame:
        name = column.name.strip().casefold().replace("_", " ")
        is_named = name_rank(column.name, role) or (role == "time" and name in _CLOCK_NAMES)
        if is_named and (column.dtype == pl.Time or is_textual(column)):
            sample = spread_sample(column, _SAMPLE).cast(pl.String)
            sample = sample.filter(~is_missing(sample))
            if 2 * clock_parts(sample)["clock"].count() > len(sample):
                return column
    return None


def clock_parts(clocks: pl.Series) -> pl.DataFrame:
    """`clock` in microseconds and `offset` in minutes, null where a cell is no time of day."""
    texts = clocks.cast(pl.String).str.normalize("NFKC")
    parts = written_parts("2000-01-01 " + texts.set(~texts.str.contains(r"\d").fill_null(False), None))
    return parts.select(pl.when(pl.col("year").is_not_null()).then(pl.col("clock", "offset")))
