"""From texts and numbers to the parts of dates, and from those to wall-clock times.

This is NumPy, with NaN for no value, since as polars queries the steps would take milliseconds for one date.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.date_layouts import layout_of

Floats = NDArray[np.float64]
Moments = NDArray[np.datetime64]

TIME = pl.Datetime("us")
_LONGEST_DATE = 80
_BLOCK_ROWS = 1 << 14
_MICROSECONDS_A_DAY = 86_400_000_000
_SERIAL_OF_1970 = 25_569
_NUMBERS = ("year", "month", "day", "hour", "minute", "second", "fraction", "offset")
_TRAITS = ("half_day", "either_order", "short_year")
_NO_TIME = np.datetime64("NaT", "us")


class DateParts(NamedTuple):
    """By text. The year is NaN where it is no date."""

    year: Floats
    month: Floats
    day: Floats
    clock: Floats
    """In microseconds."""
    offset: Floats
    """In minutes."""
    either_order: NDArray[np.bool_]
    """Whether day and month may be swapped."""
    short_year: NDArray[np.bool_]


class _Reading(NamedTuple):
    """A shape's `_NUMBERS` are its digits at `places`, times `worths`, plus the first `constants`."""

    places: NDArray[np.int64]
    worths: NDArray[np.int32]
    constants: Floats
    """For `_NUMBERS`, then `_TRAITS`."""


def written_parts(texts: pl.Series) -> DateParts:
    values = np.full((len(_NUMBERS + _TRAITS), len(texts)), np.nan)
    for first in range(0, len(texts), _BLOCK_ROWS):
        _read(texts.slice(first, _BLOCK_ROWS).to_list(), values[:, first : first + _BLOCK_ROWS])
    year, month, day, hour, minute, second, fraction, offset, half_day, either_order, short_year = values
    on_twelve_hours = (hour >= 1) & (hour <= 12) & (half_day >= 0)
    seconds = (np.where(on_twelve_hours, hour * (hour < 12) + half_day, hour) * 60 + minute) * 60 + second
    possible = (minute < 60) & (second <= 60) & (seconds <= 86_400) & ~(np.abs(offset) > 15 * 60)
    short = short_year == 1
    year[short] = _full_year(year[short])
    clock = np.where(possible, seconds * 1e6 + fraction, np.nan)
    return DateParts(year, month, day, clock, offset, either_order == 1, short)


def _read(texts: list[str | None], values: Floats) -> None:
    """Texts of one shape are read together."""
    fitting = np.array([text if text and len(text) <= _LONGEST_DATE else "" for text in texts], np.str_)
    characters = fitting.view(np.uint32).reshape(len(texts), fitting.itemsize // 4)
    digits = characters - np.uint32(ord("0"))
    digits *= digits < 10
    blanked = characters - digits
    # Only the first of each run of like shapes is looked up.
    changes = np.ones(len(texts), np.bool_)
    changes[1:] = (blanked[1:] != blanked[:-1]).any(axis=1)
    shapes = blanked[changes].view(fitting.dtype).ravel().tolist()
    numbers = {shape: number for number, shape in enumerate(dict.fromkeys(shapes))}
    which = np.array(list(map(numbers.__getitem__, shapes)), np.uint16)[changes.cumsum() - 1]
    order, sizes = which.argsort(kind="stable"), np.bincount(which)
    for shape, size, end in zip(numbers, sizes, sizes.cumsum(), strict=True):
        if reading := _reading(shape):
            rows = order[end - size : end]
            found = np.repeat(reading.constants[:, np.newaxis], size, axis=1)
            own = digits.view(np.int32)[rows].T[reading.places]
            found[: len(_NUMBERS)] += np.einsum("np,pr->nr", reading.worths, own)
            values[:, rows] = found


@lru_cache(maxsize=4096)
def _reading(shape: str) -> _Reading | None:
    if (layout := layout_of(shape)) is None:
        return None
    sign, worths = layout.offset_sign or 0, np.zeros((len(_NUMBERS), len(shape)), np.int32)
    for name, (start, end) in layout.spans.items():
        units = {"offset_hour": 60 * sign, "offset_minute": sign, "fraction": 10 ** (6 - end + start)}
        powers = 10 ** np.arange(end - start)[::-1]
        worths[_NUMBERS.index(name.partition("_")[0]), start:end] = units.get(name, 1) * powers
    year_start, year_end = layout.spans["year"]
    constants = {
        "month": layout.named_month or 0,
        "offset": 0 if sign else layout.named_offset,
        "half_day": layout.half_day,
        "either_order": layout.either_order,
        "short_year": year_end - year_start == 2,
    }
    places = np.flatnonzero(worths.any(axis=0))
    return _Reading(
        places, worths[:, places], np.array([constants.get(name, 0) for name in _NUMBERS + _TRAITS], float)
    )


def _full_year(two_digits: Floats) -> Floats:
    """As in POSIX, 69 is 1969 and 68 is 2068."""
    return (two_digits + 31) % 100 + 1969


def year_first(parts: DateParts) -> DateParts:
    """The parts with dates like `24/03/04` read as year, month and day."""
    turned = parts.either_order & parts.short_year
    return parts._replace(
        year=np.where(turned, _full_year(parts.day), parts.year),
        day=np.where(turned, parts.year % 100, parts.day),
        either_order=parts.either_order & ~turned,
    )


def wall_clock(parts: DateParts, *, day_first: bool) -> pl.DataFrame:
    """The `wall` clock that the parts spell, null where there is no such day, and its `offset`."""
    month, day = parts.month, parts.day
    if not day_first:
        month, day = np.where(parts.either_order, day, month), np.where(parts.either_order, month, day)
    return _stamps(_moment(parts.year, month, day, parts.clock), parts.offset)


def _stamps(wall: Moments, offset: Floats) -> pl.DataFrame:
    return pl.DataFrame([pl.Series("wall", wall), whole_numbers(offset).alias("offset").cast(pl.Int32)])


def whole_numbers(values: Floats) -> pl.Series:
    return pl.Series(values).cast(pl.Int64, strict=False)


def _moment(year: Floats, month: Floats, day: Floats, clock: Floats) -> Moments:
    # Years such as 0001 and 9999 are placeholders for no date.
    possible = (year >= 1000) & (year <= 2999) & (month >= 1) & (month <= 12) & (day >= 1) & (clock >= 0)
    months = np.where(possible, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    first, following = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]")
    possible &= day <= (following - first).astype(np.int64)
    into_month = np.where(possible, (day - 1) * _MICROSECONDS_A_DAY + clock, np.nan)
    return np.asarray(first + into_month.astype("timedelta64[us]"))


def numbered_times(numbers: pl.Series) -> pl.DataFrame:
    """`wall` and `offset` of Unix times, spreadsheet serials and digits like 20240304, told apart by size."""
    number = numbers.cast(pl.Float64).to_numpy()
    wall, offset = np.full(len(number), _NO_TIME), np.full(len(number), np.nan)

    def between(least: float, most: float) -> NDArray[np.int64]:
        return np.flatnonzero((number >= least) & (number <= most))

    rows = between(10_000, 80_000)
    wall[rows] = np.rint((number[rows] - _SERIAL_OF_1970) * 86_400_000).astype("datetime64[ms]")
    # From 1973 to 2128, in seconds, milliseconds, microseconds or nanoseconds.
    for per_second in (1, 1e3, 1e6, 1e9):
        rows = between(1e8 * per_second, 5e9 * per_second)
        wall[rows], offset[rows] = np.rint(number[rows] * (1e6 / per_second)).astype("datetime64[us]"), 0
    for size in (6, 10, 12):
        if len(rows := between(18 * 10**size, 22 * 10**size)):
            wall[rows], offset[rows] = _spelt_out(number[rows].astype(np.int64) * 10 ** (12 - size)), np.nan
    return _stamps(wall, offset)


def _spelt_out(digits: NDArray[np.int64]) -> Moments:
    """Of numbers like 20240304150500."""
    year, month, day, hour, minute, second = (
        (digits // 10**place % (10_000 if place == 10 else 100)).astype(np.float64)
        for place in range(10, -1, -2)
    )
    possible = (hour < 24) & (minute < 60) & (second < 60)
    return _moment(year, month, day, np.where(possible, ((hour * 60 + minute) * 60 + second) * 1e6, np.nan))
