"""`words`: the words that rose and faded in an archive."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, Unpack

import polars as pl

from masthead import notes
from masthead.archive.dates import Times, holds_times, parse_times
from masthead.archive.reading import Source
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, TableOutput
from masthead.mining.words.finding import FADING, RISING, find_words
from masthead.mining.words.methods import DEFAULT, choose_method
from masthead.mining.words.timeline import Timeline
from masthead.tasks.options import Options, open_archive, work_of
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
    **options: Unpack[Options],
) -> Any:
    """The `top` words that became commoner from `since` on, then the `top` that became rarer.

    `since` is by default the last fifth of the archive's span. `known` is a file, table or list of words to
    hide. `set` changes the method's thresholds.
    """
    work = work_of(options)
    chosen = choose_method(method or DEFAULT, set or {})
    if top < 1:
        raise MastheadError(f"--top must be at least 1, not {top}.")
    hidden = () if known is None else read_dictionary(known)
    source = open_archive(archive, options)
    destination = TableOutput(output, [*source.paths, known], report)
    timeline = Timeline.of(*_dated_texts(source, since, options), chosen.cut_past, work)
    findings = find_words(timeline, chosen, top, hidden, work)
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
    source: Archive, since: str | date | None, options: Options
) -> tuple[pl.DataFrame, datetime | None]:
    """The rows that have a text and a time, and `since`, all on the publisher's own clock."""
    # An outlet that is asked for stands in for a user that is only guessed.
    accounts = ["outlet"] if options.get("outlet") and not options.get("user") else _ACCOUNT_ROLES
    reader = story_reader(source, options, [*TEXT_ROLES, "time", *accounts])
    if "time" not in reader.roles:
        raise MastheadError(
            f"Words rise and fade over time, and no column of {source.name} looks like one. "
            f"Name it with --time. The columns are: {', '.join(map(repr, source.frame.columns))}."
        )
    times = parse_times(source.frame[reader.roles["time"]], date_format=options.get("date_format"))
    account = next((source.frame[reader.roles[role]] for role in accounts if role in reader.roles), None)
    if account is not None and account.dtype.is_nested():
        account = account.hash().zip_with(account.is_not_null(), pl.Series([None], dtype=pl.UInt64))
    texts = reader.only(TEXT_ROLES).read(source)[ALL_TEXT]
    rows = pl.select(text=texts, time=times.local, account=account).drop_nulls(["text", "time"])
    if rows.is_empty():
        raise MastheadError(f"No row of {source.name} has both a text and a time. Set --text or --time.")
    if len(rows) < len(texts):
        notes.warn(f"Leaving out {notes.counted(len(texts) - len(rows), 'row')} with no text or no time.")
    return rows, None if since is None else _read_since(since, times)


def _read_since(since: str | date, times: Times) -> datetime:
    given = pl.Series("--since", [since.isoformat() if isinstance(since, date) else str(since)])
    read = (
        parse_times(given, zone=times.zone, day_first=times.day_first).local[0]
        if holds_times(given)
        else None
    )
    if not isinstance(read, datetime):
        raise MastheadError(f"--since takes a date such as 2025-01-31, not {since!r}.")
    return read
