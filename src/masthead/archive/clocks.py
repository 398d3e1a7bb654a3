"""The time of day, where an archive keeps it in a column beside the date."""

import re
import unicodedata

import numpy as np
import polars as pl

from masthead.archive.cells import is_missing_word, is_textual, spread_sample
from masthead.archive.date_parts import DateParts, written_parts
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
            sample = column if len(column) <= _SAMPLE else spread_sample(column, _SAMPLE)
            cells = [cell for cell in sample.cast(pl.String).to_list() if not is_missing_word(cell or "")]
            if 2 * np.count_nonzero(clock_parts(cells).clock >= 0) > len(cells):
                return column
    return None


def clock_parts(cells: list[str | None]) -> DateParts:
    """Their `clock` is NaN where a cell is no time of day."""
    dated = {cell: _on_some_day(cell or "") for cell in set(cells)}
    return written_parts(pl.Series([dated[cell] for cell in cells], dtype=pl.String))


def _on_some_day(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell)
    return f"2000-01-01 {text}" if re.search(r"\d", text) else ""
