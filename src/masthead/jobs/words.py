"""`words`: the words that rose and faded in an archive."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import partial
from typing import Any, Unpack

import polars as pl

from masthead import notes
from masthead.archive.dates import holds_times, parse_times
from masthead.archive.executor import Work
from masthead.archive.parts import Parts
from masthead.archive.reading import Source
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.spill import Spill
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT, LOCAL_TIME, StoryReader
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, TableOutput
from masthead.mining.words.finding import FADING, RISING, find_words
from masthead.mining.words.methods import DEFAULT, choose_method
from masthead.mining.words.timeline import Dated, Timeline
from masthead.tasks.options import StreamOptions, open_parts
from masthead.text.dictionary import read_dictionary

_ACCOUNT_ROLES = ("user", "outlet")


def words(
    archive: Source,
    *,
    since: str | date | None = None,
    top: int = 100,
    method: str | None = None,
    known: Source | None = None,
    set: Mapping[str, object] | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    **options: Unpack[StreamOptions],
) -> Any:
    """The `top` words that became commoner from `since` on, then the `top` that became rarer.

    `since` is by default the last fifth of the archive's span. `known` is a file, table or list of words to
    hide. `set` changes the method's thresholds.
    """
    chosen = choose_method(method or DEFAULT, set or {})
    if top < 1:
        raise MastheadError(f"--top must be at least 1, not {top}.")
    hidden = () if known is None else read_dictionary(known)
    with open_parts(archive, options) as parts:
        destination = TableOutput(output, [*parts.paths, known], report)
        timeline = Timeline.of(*_dated_texts(parts, since, options), chosen.cut_past, parts.work, parts.spill)
        findings = find_words(timeline, chosen, top, hidden, parts.work, parts.spill)
        source = parts.sample
    table = findings.table()
    if (timeline.times.dt.truncate("1d") == timeline.times).all():
        table = table.cast({"first_seen": pl.Date})
    rising, fading = (int((table["trend"] == trend).sum()) for trend in (RISING, FADING))
    notes.tell(f"Listing {notes.counted(rising, 'rising word')} and {fading:,} fading.")
    destination.write(table)
    if report is not None:
        from masthead.reports.words import write_report

        write_report(report, findings, source.name)
        notes.tell(f"Wrote the report to {report}.")
    return source.like_input(table)


def _dated_texts(
    parts: Parts, since: str | date | None, options: StreamOptions
) -> tuple[list[Dated], datetime | None]:
    """The rows that have a text and a time, and `since`, all on the publisher's own clock."""
    # An outlet that is asked for stands in for a user that is only guessed.
    accounts = ["outlet"] if options.get("outlet") and not options.get("user") else _ACCOUNT_ROLES
    reader = story_reader(parts, options, [*TEXT_ROLES, "time", *accounts])
    if "time" not in reader.roles:
        raise MastheadError(
            f"Words rise and fade over time, and no column of {parts.name} looks like one. "
            f"Name it with --time. The columns are: {', '.join(map(repr, parts.sample.frame.columns))}."
        )
    read = partial(_dated_part, reader, parts.spill)
    readers, dated = zip(*parts.map(read, "Reading", reader.columns(parts.sample)), strict=True)
    rows = sum(len(part.texts) for part in dated)
    if not rows:
        raise MastheadError(f"No row of {parts.name} has both a text and a time. Set --text or --time.")
    if rows < parts.rows:
        notes.warn(f"Leaving out {notes.counted(parts.rows - rows, 'row')} with no text or no time.")
    return list(dated), None if since is None else _read_since(since, readers[0])


def _dated_part(reader: StoryReader, spill: Spill, part: Archive, _: Work) -> tuple[StoryReader, Dated]:
    settled, stories = reader.settle(part)
    account = next((role for role in _ACCOUNT_ROLES if role in stories), None)
    rows = stories.select(text=ALL_TEXT, time=LOCAL_TIME, account=account)
    return settled, Dated.of(rows.drop_nulls(["text", "time"]), spill)


def _read_since(since: str | date, reader: StoryReader) -> datetime:
    given = pl.Series("--since", [since.isoformat() if isinstance(since, date) else str(since)])
    read = (
        parse_times(given, zone=reader.zone, day_first=reader.day_first).local[0]
        if holds_times(given)
        else None
    )
    if not isinstance(read, datetime):
        raise MastheadError(f"--since takes a date such as 2025-01-31, not {since!r}.")
    return read
