"""The publisher's time zone: an IANA name, or a fixed offset such as `+05:30`."""

import re

import polars as pl

from masthead.errors import MastheadError

# One zone for each widely used rule of summer time.
_SUMMER_TIME_ZONES = (
    "Europe/London Europe/Berlin Europe/Athens America/New_York America/Chicago America/Denver "
    "America/Los_Angeles America/Anchorage America/Halifax America/St_Johns America/Mexico_City "
    "America/Santiago America/Sao_Paulo Asia/Jerusalem Asia/Tehran Africa/Cairo Europe/Moscow "
    "Australia/Sydney Australia/Adelaide Pacific/Auckland"
)


def minutes(count: pl.Expr | int) -> pl.Expr:
    """A duration of so many minutes."""
    return pl.duration(minutes=count, time_unit="us")


def fixed_offset(zone: str) -> int | None:
    """Minutes east of UTC, if the zone is written as an offset."""
    match = re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone)
    return int(match[1] + "1") * (int(match[2]) * 60 + int(match[3])) if match else None


def check_zone(zone: str) -> None:
    """Refuse a zone that is neither an offset nor a known name."""
    try:
        pl.select(to_wall_clock(pl.datetime(2000, 1, 1), zone))
    except pl.exceptions.PolarsError as error:
        raise MastheadError(f"{zone!r} is not a time zone like Europe/Ljubljana or +01:00.") from error


def to_wall_clock(utc: pl.Expr, zone: str) -> pl.Expr:
    """What the zone's clocks showed at a UTC time."""
    if (offset := fixed_offset(zone)) is not None:
        return utc + minutes(offset)
    return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)


def to_utc(wall: pl.Expr, zone: str) -> pl.Expr:
    """The UTC time at which the zone's clocks showed `wall`; skipped and repeated hours get one too."""
    guess = wall - (to_wall_clock(wall, zone) - wall)
    return wall - (to_wall_clock(guess, zone) - guess)


def zone_of(stamps: pl.DataFrame) -> str | None:
    """The one zone that explains rows of `wall` and `offset`, or None if they come from several or none."""
    offsets = stamps["offset"].drop_nulls().unique().sort().to_list()
    own = [offset for offset in offsets if offset]
    if not own:
        return "UTC" if offsets else None
    if own[-1] - own[0] > 60:
        return None
    # A time in UTC may be London's winter, or only a machine's way to write another zone's time.
    stamps = stamps.drop_nulls() if own == [60] else stamps.filter(pl.col("offset") != 0)
    if stamps["offset"].n_unique() > 1:
        utc = pl.col("wall") - minutes(pl.col("offset"))
        sample = stamps.gather_every(stamps.height // 500 + 1)
        for zone in _SUMMER_TIME_ZONES.split():
            fits = (to_wall_clock(utc, zone) == pl.col("wall")).all()
            if sample.select(fits).item() and stamps.select(fits).item():
                return zone
    commonest = stamps["offset"].filter(stamps["offset"] != 0).mode().sort()[0]
    return f"{'-' if commonest < 0 else '+'}{abs(commonest) // 60:02}:{abs(commonest) % 60:02}"
