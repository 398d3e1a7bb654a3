"""Reading a column of times, however they are written."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import time
from functools import lru_cache

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive import zones
from masthead.archive.cells import is_missing, is_textual, spread_sample
from masthead.archive.clocks import clock_parts
from masthead.archive.date_parts import (
    TIME,
    DateParts,
    numbered_times,
    wall_clock,
    whole_numbers,
    written_parts,
    year_first,
)
from masthead.errors import MastheadError

_ORDER_FLAGS = "--date-format %d/%m/%Y (day first) or --date-format %m/%d/%Y (month first)"
_ROWS_TO_OUTVOTE_ONE = 20
_check_zone = lru_cache(zones.check_zone)


@dataclass(frozen=True)
class Times:
    """A column of times, and what was decided while reading it."""

    instant: pl.Series  # comparable across rows: UTC wherever the zone is known
    local: pl.Series  # the publisher's wall clock, for hour and weekday
    zone: str | None  # an IANA name or an offset such as +01:00
    day_first: bool | None  # None if no date needed the decision


def parse_times(
    column: pl.Series,
    *,
    date_format: str | None = None,
    zone: str | None = None,
    day_first: bool | None = None,
    clock: pl.Series | None = None,
    first_row: int | None = None,
) -> Times:
    """Read typed, written or numbered times. Those that are impossible become null, and are counted aloud.

    `zone` and `day_first` carry over what an earlier call decided. `day_first` counts only where the
    column leaves the order open; `date_format` (strftime codes, or like `dd/mm/yyyy`) always does.
    `clock` is the time of day for a column of bare dates. `first_row` marks a part of a longer column, for
    which `zone` and `day_first` are final.
    """
    if zone is not None:
        _check_zone(zone)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        zone = zone or column.dtype.time_zone
        instant = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(TIME)
        return Times(instant, _in_zone(zones.to_wall_clock, instant, zone), zone, None)
    if column.dtype in (pl.Date, pl.Datetime):
        stamps = pl.DataFrame({"wall": column.cast(TIME)}).with_columns(offset=pl.lit(None, pl.Int32))
        day_first = None
    elif column.dtype.is_numeric() or is_textual(column):
        stamps, day_first = _stamps(column, date_format, day_first, is_final=first_row is not None)
        _count_unread(column, stamps["wall"], date_format, first_row)
    else:
        raise MastheadError(f"Column {column.name!r} holds {column.dtype} values, not dates. Set --time.")
    if clock is not None and (stamps["wall"].dt.time() == time()).all():
        stamps = _at_clock(stamps, clock)
        notes.tell(f"Taking the time of day for {column.name!r} from {clock.name!r}.")
    zone = zone or (zones.zone_of(stamps) if first_row is None else None)
    instant, local = (times.alias(column.name) for times in _placed(stamps, zone))
    return Times(instant, local, zone, day_first)


def _at_clock(stamps: pl.DataFrame, clock: pl.Series) -> pl.DataFrame:
    """A day whose clock is missing keeps its midnight."""
    parts = clock_parts(clock.cast(pl.String).to_list())
    return stamps.with_columns(
        wall=pl.col("wall") + whole_numbers(parts.clock).fill_null(0).cast(pl.Duration("us")),
        offset=pl.coalesce(whole_numbers(parts.offset).cast(pl.Int32), "offset"),
    )


def holds_times(column: pl.Series) -> bool:
    """Whether most of a sample reads as dates, in either order of day and month."""
    if not (column.dtype.is_numeric() or is_textual(column)):
        return column.dtype in (pl.Date, pl.Datetime)
    texts = _tidied(spread_sample(column, 50))
    texts = texts.filter(~is_missing(texts))
    read = pl.Series(~np.isnan(written_parts(texts).year))
    if not read.all():
        read |= numbered_times(texts.cast(pl.Float64, strict=False))["wall"].is_not_null()
    return 2 * read.sum() >= max(len(texts), 1)


def _tidied(column: pl.Series) -> pl.Series:
    texts = column.cast(pl.String).str.strip_chars()
    return texts.str.normalize("NFKC") if texts.str.contains("[０-９\u00a0\u202f]").any() else texts


def _stamps(
    column: pl.Series, date_format: str | None, hint: bool | None, *, is_final: bool
) -> tuple[pl.DataFrame, bool | None]:
    """Each row's `wall` clock as written and its `offset` from UTC, and whether days came first."""
    if column.dtype.is_numeric() and not date_format:
        return numbered_times(column), None
    texts = _tidied(column)
    parts = written_parts(texts)
    formatted = _by_format(texts, date_format) if date_format else None
    # Rows that the format does not fit, such as those with a clock too, still follow its order.
    leading = _leading_part(date_format) if date_format else None
    if leading == "y":
        parts = year_first(parts)
    if formatted is not None:
        parts = parts._replace(either_order=parts.either_order & formatted.is_null().to_numpy())
    if leading in ("d", "m"):
        day_first: bool | None = leading == "d"
    else:
        day_first = hint if is_final else _order_of_column(texts, parts, hint)
    stamps = wall_clock(parts, day_first=day_first is not False)
    if stamps["wall"].null_count() > texts.null_count():
        numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if numbers.is_not_null().any():
            stamps = pl.DataFrame([stamps[other.name].fill_null(other) for other in numbered_times(numbers)])
    if formatted is not None:
        stamps = stamps.with_columns(wall=formatted.fill_null(stamps["wall"]))
    return stamps, day_first


def _by_format(texts: pl.Series, date_format: str) -> pl.Series | None:
    if "%" not in date_format:
        spelt = {"yyyy": "%Y", "yy": "%y", "mm": "%m", "dd": "%d"}
        if _leading_part(date_format) is None:
            raise MastheadError(f"Cannot use --date-format {date_format!r}. Write it like {_ORDER_FLAGS}.")
        date_format = re.sub("yyyy|yy|mm|dd", lambda code: spelt[code[0]], date_format.lower().split()[0])
    if "%" not in date_format or re.search(r"%[:#]*[zZ+s]", date_format):
        return None  # polars would keep the instant and lose the wall clock
    try:
        times = texts.str.to_datetime(date_format.replace(".%f", "%.f"), time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise MastheadError(
            f"Cannot use --date-format {date_format!r}: {str(error).splitlines()[0]}"
        ) from error
    return times.set((times.dt.year() < 1000).fill_null(False), None)  # %Y takes `24` for the year 24


def _leading_part(date_format: str) -> str | None:
    """`d`, `m` or `y`: which of them the format starts with."""
    code = re.search(r"%-?([demyY])" if "%" in date_format else r"(?i)^([dmy])[dmy./ -]{2}", date_format)
    return code[1].lower().replace("e", "d") if code else None


def _order_of_column(texts: pl.Series, parts: DateParts, hint: bool | None) -> bool | None:
    if not parts.either_order.any():
        return None
    open_rows = pl.DataFrame(parts._asdict() | {"text": texts}).filter("either_order")
    first, second, written = open_rows["day"], open_rows["month"], open_rows["text"]
    if (
        hint is None
        and open_rows["short_year"].all()
        and _may_start_with_year(first, second, open_rows["year"] % 100)
    ):
        raise MastheadError(
            f"Dates like {written[0]!r} in column {texts.name!r} may start or end with the year. "
            "Say which, as in --date-format %y/%m/%d or --date-format %d/%m/%y."
        )
    days = written.filter(first.is_between(13, 31) & second.is_between(1, 12))
    months = written.filter(second.is_between(13, 31) & first.is_between(1, 12))
    if len(days) or len(months):
        if min(len(days), len(months)) * _ROWS_TO_OUTVOTE_ONE > max(len(days), len(months)):
            raise MastheadError(
                f"Column {texts.name!r} has dates with the day first ({days[0]!r}) and with the month first "
                f"({months[0]!r}). Write them one way, or keep one kind with {_ORDER_FLAGS}."
            )
        return len(days) > len(months)
    doubtful = written.filter((first != second) & first.is_between(1, 12) & second.is_between(1, 12))
    if hint is None and len(doubtful):
        raise MastheadError(
            f"Dates like {doubtful[0]!r} in column {texts.name!r} may have the day or the month first. "
            f"Say which with {_ORDER_FLAGS}."
        )
    return hint


def _may_start_with_year(first: pl.Series, second: pl.Series, last: pl.Series) -> bool:
    """Whether `24/03/04` varies as year, month and day would: an archive has more days than years."""
    return bool(last.is_between(1, 31).all() and (second <= 12).all() and last.n_unique() > first.n_unique())


def _count_unread(column: pl.Series, wall: pl.Series, date_format: str | None, first_row: int | None) -> None:
    if wall.null_count() == column.null_count():
        return
    rows = (wall.is_null() & column.is_not_null()).arg_true()
    rows = rows.filter(~is_missing(column.gather(rows).cast(pl.String)))
    if rows.is_empty():
        return
    example = f"{str(column[rows[0]])[:60]!r} in row {(first_row or 0) + rows[0] + 1:,}"
    if date_format and wall.null_count() == len(wall) and first_row is None:
        raise MastheadError(
            f"--date-format {date_format!r} fits no date in column {column.name!r}: see {example}."
        )
    name = column.name
    notes.tally(
        f"dates {name}",
        len(rows),
        lambda count: (
            f"Column {name!r} has {notes.counted(count, 'impossible or unreadable date')}, "
            f"such as {example}, taken as missing. For an unusual spelling, give --date-format."
        ),
        is_warning=True,
    )


def telling_dates(column: pl.Series) -> pl.Series:
    """A cell for each day on which the order of day and month could be decided, and for each offset."""
    texts = column.cast(pl.String)
    day = texts.str.extract(r"(?:^|\D)(\d\d?[^\d:]\s?\d\d?[^\d:]\s?\d+)")
    offset = texts.str.extract(r"([+-]\d\d:?\d\d)(?:\D|$)")
    return texts.filter((day.is_first_distinct() & day.is_not_null()) | offset.is_first_distinct())


def _placed(stamps: pl.DataFrame, zone: str | None) -> tuple[pl.Series, pl.Series]:
    """Each row's instant, and its time on the publisher's clock."""
    wall, offsets = stamps["wall"], stamps["offset"]
    if offsets.null_count() == len(wall):
        return _in_zone(zones.to_utc, wall, zone), wall
    offset = offsets.to_numpy()
    instant = pl.Series(wall.to_numpy() - offset.astype("timedelta64[m]"))
    as_written = np.isnan(offset)
    if zone and (fixed := zones.fixed_offset(zone)) is not None:
        # An hour from a fixed offset is the publisher's own summer or winter time.
        as_written |= (offset != 0) & (np.abs(offset - fixed) <= 60)
    local = wall
    if zone and not as_written.all():
        local = wall.zip_with(pl.Series(as_written), _in_zone(zones.to_wall_clock, instant, zone))
    if offsets.has_nulls():
        instant = instant.fill_null(_in_zone(zones.to_utc, wall, zone))
    return instant, local


def _in_zone(convert: Callable[[pl.Expr, str], pl.Expr], times: pl.Series, zone: str | None) -> pl.Series:
    return pl.select(convert(pl.lit(times), zone)).to_series() if zone else times
