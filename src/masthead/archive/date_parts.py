"""From texts and numbers to the parts of dates, and from those to wall-clock times."""

import polars as pl

from masthead.archive.date_layouts import SPANS, layout_of

_LONGEST_DATE = 80
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MICROSECONDS_A_DAY = 86_400_000_000
_SERIAL_OF_1970 = 25_569
_CONSTANTS = {
    "named_month": pl.Int32,
    "either_order": pl.Boolean,
    "half_day": pl.Int32,
    "offset_sign": pl.Int32,
    "named_offset": pl.Int32,
}
TIME = pl.Datetime("us")


def written_parts(texts: pl.Series) -> pl.DataFrame:
    """For each text: `year, month, day`, `clock` in microseconds, `offset` in minutes, and what is unsure.

    `either_order` marks rows whose day and month may be swapped, `short_year` those with a two-digit year.
    """
    shapes = _shapes(texts)
    layouts = {shape: layout for shape in shapes.unique() if (layout := layout_of(shape))}
    which = shapes.cast(pl.Enum(list(layouts)), strict=False).to_physical()

    def by_row(values: list[object], dtype: type[pl.DataType]) -> pl.Expr:
        if len(set(values)) <= 1:
            return pl.lit(values[0] if values else None, dtype)
        return pl.lit(pl.Series(values, dtype=dtype)).gather(pl.col("which"))

    cuts = {
        name: by_row([getattr(one, name) for one in layouts.values()], t) for name, t in _CONSTANTS.items()
    }
    for name in SPANS:
        spans = [layout.spans.get(name, (0, 0)) for layout in layouts.values()]
        width = by_row([end - start for start, end in spans], pl.Int32)
        digits = pl.col("text").str.slice(by_row([start for start, _ in spans], pl.Int32), width)
        cuts[name] = digits.cast(pl.Int32, strict=False) if any(map(any, spans)) else pl.lit(None, pl.Int32)
        if name in ("year", "fraction"):
            cuts[f"{name}_width"] = width
    rows = pl.DataFrame({"text": texts, "which": which})
    rows = rows.with_columns(text=pl.when(pl.col("which").is_not_null()).then("text"))
    return _combined(rows.with_columns(**cuts))


def _shapes(texts: pl.Series) -> pl.Series:
    """Each text with its digits turned to 0, in one pass over all the bytes."""
    if texts.is_empty():
        return texts
    unfit = (texts.str.len_bytes() > _LONGEST_DATE) | texts.str.contains("\0", literal=True)
    joined = texts.set(unfit.fill_null(True), "").str.join("\0").cast(pl.Binary).item()
    return pl.Series([joined.translate(_DIGITS_TO_ZERO)]).cast(pl.String).str.split("\0").item()  # type: ignore[no-any-return]


def _combined(cuts: pl.DataFrame) -> pl.DataFrame:
    hour, minute, second = (pl.col(name).fill_null(0) for name in ("hour", "minute", "second"))
    hour = (
        pl.when(hour.is_between(1, 12)).then((hour % 12 + pl.col("half_day")).fill_null(hour)).otherwise(hour)
    )
    seconds = (hour * 60 + minute) * 60 + second
    fraction = (pl.col("fraction") * pl.lit(10).pow(6 - pl.col("fraction_width"))).fill_null(0)
    offset = pl.col("offset_sign") * (pl.col("offset_hour") * 60 + pl.col("offset_minute").fill_null(0))
    possible = (minute < 60) & (second <= 60) & (seconds <= 86_400) & (offset.abs().fill_null(0) <= 15 * 60)
    year, short = pl.col("year"), pl.col("year_width") == 2
    return cuts.select(
        year=pl.when(short).then(_full_year(year)).otherwise(year),
        month=pl.coalesce("month", "named_month"),
        day="day",
        clock=pl.when(possible).then(seconds.cast(pl.Int64) * 1_000_000 + fraction),
        offset=pl.coalesce(offset, "named_offset"),
        either_order=pl.col("either_order") & year.is_not_null(),
        short_year=short,
    )


def _full_year(two_digits: pl.Expr) -> pl.Expr:
    """As in POSIX, 69 is 1969 and 68 is 2068."""
    return (two_digits + 31) % 100 + 1969


def year_first(parts: pl.DataFrame) -> pl.DataFrame:
    """The parts with dates like `24/03/04` read as year, month and day."""
    turned = pl.col("either_order") & pl.col("short_year")
    return parts.with_columns(
        year=pl.when(turned).then(_full_year(pl.col("day"))).otherwise("year"),
        day=pl.when(turned).then(pl.col("year") % 100).otherwise("day"),
        either_order=pl.col("either_order") & ~turned,
    )


def wall_clock(parts: pl.DataFrame, *, day_first: bool) -> pl.Series:
    """The times that `written_parts` spell, null where there is no such day."""
    if not day_first:
        swap = pl.when("either_order")
        parts = parts.with_columns(
            day=swap.then("month").otherwise("day"), month=swap.then("day").otherwise("month")
        )
    return parts.select(_moment(*map(pl.col, ("year", "month", "day", "clock")))).to_series()


def _moment(year: pl.Expr, month: pl.Expr, day: pl.Expr, clock: pl.Expr) -> pl.Expr:
    # Years such as 0001 and 9999 are placeholders for no date.
    possible = year.is_between(1000, 2999) & month.is_between(1, 12) & day.is_between(1, 31)
    # polars raises on 31 February, but not on parsing it, and it parses each distinct day once.
    number = pl.when(possible).then(year * 10_000 + month * 100 + day)
    days = number.unique()
    date = number.replace_strict(days, days.cast(pl.String).str.to_date("%Y%m%d", strict=False))
    return (date.cast(pl.Int64) * _MICROSECONDS_A_DAY + clock).cast(TIME)


def numbered_times(numbers: pl.Series) -> pl.DataFrame:
    """`wall` and `offset` of Unix times, spreadsheet serials and digits like 20240304, told apart by size."""
    number = pl.col("number")
    whole = number.cast(pl.Int64, strict=False)
    digits = pl.coalesce(
        pl.when(number.is_between(18 * 10**size, 22 * 10**size)).then(whole * 10 ** (12 - size))
        for size in (6, 10, 12)
    )
    year, month, day, hour, minute, second = (
        digits // 10**place % (10_000 if place == 10 else 100) for place in range(10, -1, -2)
    )
    clock = pl.when(hour < 24, minute < 60, second < 60).then(((hour * 60 + minute) * 60 + second) * 10**6)
    serial = pl.when(number.is_between(10_000, 80_000)).then(
        ((number - _SERIAL_OF_1970) * 86_400_000).round().cast(pl.Int64, strict=False) * 1000
    )
    # From 1973 to 2128, in seconds, milliseconds, microseconds or nanoseconds.
    unix = pl.coalesce(
        pl.when(digits.is_null(), number.is_between(1e8 * per_second, 5e9 * per_second)).then(
            (number * (1e6 / per_second)).round().cast(pl.Int64, strict=False)
        )
        for per_second in (1, 1e3, 1e6, 1e9)
    )
    return pl.DataFrame({"number": numbers.cast(pl.Float64)}).select(
        wall=pl.coalesce(_moment(year, month, day, clock), pl.coalesce(serial, unix).cast(TIME)),
        offset=pl.when(unix.is_not_null()).then(pl.lit(0, pl.Int32)),
    )
