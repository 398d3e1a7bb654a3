"""Dates that cannot be read or believed, and stretches of time with no stories."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.cells import is_missing
from masthead.audit.finding import Finding, quoted, some_of, suspects
from masthead.audit.subject import Subject
from masthead.features.stories import LOCAL_TIME
from masthead.notes import counted

_PLACEHOLDERS = [date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1899, 12, 30), date(1, 1, 1)]
_YEAR = 366
_SHORTEST_GAP = 7
_NEIGHBOURS = 20
"""How many days with stories, on each side of a gap, show the pace there."""
_TIMES_THE_USUAL_PAUSE = 5
_FEWEST_MISSED = 20


def credible_days(subject: Subject) -> pl.Series:
    """Each row's day on the publisher's clock; null where there is none, or it is far from all others."""
    if LOCAL_TIME not in subject.stories:
        return pl.repeat(None, len(subject.stories), dtype=pl.Date, eager=True)
    days = subject.stories[LOCAL_TIME].dt.date()
    doubtful = days.is_in(_PLACEHOLDERS)
    future = days > datetime.now(UTC).date() + timedelta(days=2)
    if 2 * future.sum() < days.count():
        doubtful |= future
    numbers = days.to_physical()
    if len(rest := numbers.filter(~doubtful).to_numpy()):
        first, last = np.quantile(rest, [0.05, 0.95], method="nearest")
        reach = max(3 * (last - first), 5 * _YEAR)
        doubtful |= ~numbers.is_between(first - reach, last + reach)
    return days.set(doubtful.fill_null(False), None)


def find(subject: Subject) -> Iterator[Finding]:
    if "time" not in subject.stories:
        return
    column, days = subject.roles["time"], credible_days(subject)
    if days.has_nulls():
        rows = days.is_null().arg_true()
        typed = subject.archive.frame[column].gather(rows).cast(pl.String)
        blank, unread = is_missing(typed), subject.stories["time"].gather(rows).is_null()
        faults = [
            (unread & ~blank, "cannot be read as a date", "Correct them, or give --date-format."),
            (~unread, "is a placeholder or an unlikely date", "Correct them, or empty those cells."),
        ]
        for faulty, fault, remedy in faults:
            if faulty.any():
                yield Finding(
                    "time",
                    "warning",
                    f"In {counted(int(faulty.sum()), 'row')}, {quoted(column)} {fault}, "
                    f"such as {quoted(typed.filter(faulty)[0])}.",
                    remedy,
                    column,
                    suspects(rows, "'" + typed + f"' {fault}").filter(faulty),
                )
        if blank.any():
            yield Finding(
                "time",
                "note",
                f"Found {counted(int(blank.sum()), 'row')} with nothing in {quoted(column)}.",
                "Fill them in if you can. A test by time learns from them, but never tests on them.",
                column,
                suspects(rows.filter(blank), "no date"),
            )
    if gaps := _gaps(days):
        spans = (f"{first} to {last} ({(last - first).days + 1:,} days)" for first, last in gaps)
        yield Finding(
            "gap",
            "warning",
            f"There are no stories from {some_of(spans, '; ')}.",
            "If some were published then, export or collect them: trends and forecasts take a gap as real.",
            column,
        )


def _gaps(days: pl.Series) -> list[tuple[date, date]]:
    """The first and last day of each silence that the pace on neither side explains, longest first."""
    active, stories = days.drop_nulls().rename("day").value_counts().sort("day")
    numbers, sizes = active.to_physical().to_numpy(), stories.to_numpy()
    pauses, gaps = np.diff(numbers), []
    for at in np.flatnonzero(pauses > _SHORTEST_GAP).tolist():
        sides = slice(max(at - _NEIGHBOURS, 0), at + 1), slice(at + 1, at + 2 + _NEIGHBOURS)
        if all(_is_unusual(pauses[at], numbers[side], sizes[side]) for side in sides):
            gaps.append((active[at] + timedelta(days=1), active[at + 1] - timedelta(days=1)))
    return sorted(gaps, key=lambda gap: gap[0] - gap[1])


def _is_unusual(pause: int, days: NDArray[np.int32], stories: NDArray[np.uint32]) -> bool:
    """Whether a pause is far longer than those between these days, and would have had many stories."""
    if len(days) < 2 or stories.sum() < _FEWEST_MISSED / 2:
        return False
    usual = np.quantile(np.diff(days), 0.75)
    return bool(pause >= _TIMES_THE_USUAL_PAUSE * usual and pause / usual * stories.mean() >= _FEWEST_MISSED)
