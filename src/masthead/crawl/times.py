"""Single times as ISO 8601 text, which unlike a typed column keeps each publisher's own offset."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timezone
from email.utils import parsedate_to_datetime

from masthead.archive.date_layouts import layout_of
from masthead.errors import MastheadError

_RFC_822 = re.compile(r"(?:\w{3}, )?\d\d? \w{3} \d{4} [\d:]+ (?:[+-]\d{4}|GMT|UTC?|[ECMP][SD]T)")
_DAY = len("2024-03-04")


def iso_time(text: str | None, date_format: str | None = None) -> str | None:
    """The time that a text spells, or None. Raises if day and month could be either way round."""
    text = (text or "").strip()
    if not text:
        return None
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return _spelt(datetime.fromisoformat(text))
    if _RFC_822.fullmatch(text):
        with suppress(ValueError):
            return _spelt(parsedate_to_datetime(text.replace("-0000", "+0000")))
    # The column parser takes milliseconds a call, so the web's two standard spellings come before it.
    import polars as pl

    from masthead.archive.dates import holds_times, parse_times

    column = pl.Series("time", [text])
    if not (date_format or holds_times(column)):
        return None
    times = parse_times(column, date_format=date_format)
    local, instant = times.local[0], times.instant[0]
    if local is None:
        return None
    return _spelt(local.replace(tzinfo=timezone(local - instant)) if times.zone else local)


def first_time(*texts: str | None) -> str | None:
    """The first of the texts that spells a time beyond doubt."""
    for text in texts:
        with suppress(MastheadError):
            if time := iso_time(text):
                return time
    return None


def at_clock_of(day: str, line: str) -> str | None:
    """The day at the clock that a line of a page shows, if the line is about that day."""
    layout = layout_of(re.sub("[1-9]", "0", line))
    if layout is None or "minute" not in layout.spans:
        return None
    parts = {name: int(line[start:end]) for name, (start, end) in layout.spans.items()}
    month, hour = parts.get("month", layout.named_month), parts["hour"]
    if {month, parts["day"]} != {int(day[5:7]), int(day[8:])}:
        return None
    hour = hour if layout.half_day is None else hour % 12 + layout.half_day
    return f"{day}T{hour:02}:{parts['minute']:02}:00" if hour < 24 and parts["minute"] < 60 else None


def _spelt(moment: datetime) -> str | None:
    # Publishing systems write the year 1 or the start of Unix time for no date.
    if moment.year < 1000 or moment.date().isoformat() == "1970-01-01":
        return None
    return moment.isoformat(timespec="seconds").removesuffix("T00:00:00")


def stamp(seconds: float | None = None) -> str:
    """A Unix time, or the present, in UTC."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="seconds")


def is_before(time: str | None, limit: str | None) -> bool:
    """Whether a time is known to be earlier: by instant if both have offsets, else by the wall clock."""
    if time is None or limit is None:
        return False
    if _DAY in (len(time), len(limit)):
        return time[:_DAY] < limit[:_DAY]
    one, other = datetime.fromisoformat(time), datetime.fromisoformat(limit)
    if one.tzinfo and other.tzinfo:
        return one < other
    return one.replace(tzinfo=None) < other.replace(tzinfo=None)
