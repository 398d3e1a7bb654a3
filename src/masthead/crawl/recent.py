"""Which rows `--refresh` fetches again: those whose counts may still have grown."""

from datetime import UTC, datetime, timedelta

import polars as pl

from masthead.archive.dates import parse_times
from masthead.crawl.store import Store
from masthead.crawl.story import host_of, is_web

_DAYS_OF_COMMENTS = 14


def recent_pages(store: Store, since: str | None, date_format: str | None) -> dict[int, str]:
    """Each recent row's address on the web, by its place in the archive.

    A row is recent if it was published after `since`. Without that: if it was last collected within two
    weeks of its publication or, having no time, within the last two weeks.
    """
    rows = store.texts("origin", "url", "time", "collected").with_row_index()
    time = parse_times(rows["time"], date_format=date_format)
    collected = parse_times(rows["collected"], date_format=date_format).instant
    if since:
        is_recent = time.local >= datetime.fromisoformat(since).replace(tzinfo=None)
    else:
        span, now = timedelta(days=_DAYS_OF_COMMENTS), datetime.now(UTC).replace(tzinfo=None)
        is_recent = (collected.fill_null(now) < time.instant + span).fill_null(collected + span > now)
    recent = rows.with_columns(is_shared=pl.col("origin").is_duplicated()).filter(is_recent)
    pages = {}
    for place, origin, url, is_shared in recent.select("index", "origin", "url", "is_shared").iter_rows():
        # An origin may be the feed that the row was read from, and not its page.
        address = url if url and (is_shared or host_of(url) == host_of(origin)) else origin
        if origin and is_web(origin) and is_web(address) and "#" not in address:
            pages[place] = address
    return pages
