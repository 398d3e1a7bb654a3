"""`collect`: an archive from feeds, sitemaps, pages or a WordPress export."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from masthead import notes
from masthead.archive.executor import Progress, Work
from masthead.archive.files import check_output
from masthead.archive.writing import check_table_path
from masthead.crawl.harvest import Harvest, Wanted
from masthead.crawl.journal import Journal
from masthead.crawl.recent import recent_pages
from masthead.crawl.selecting import Selection
from masthead.crawl.sources import Sources
from masthead.crawl.store import Store
from masthead.crawl.times import iso_time
from masthead.crawl.walking import Walk
from masthead.errors import MastheadError, require_extra

if TYPE_CHECKING:
    from masthead.crawl.fetching import Fetcher

Name = str | os.PathLike[str]

_EXTRA = ("feedparser", "httpx", "lxml", "protego", "trafilatura")


def collect(
    sources: Name | Iterable[Name],
    output: Name | None = None,
    *,
    select: Mapping[str, str] | None = None,
    limit: int | None = None,
    since: str | date | None = None,
    refresh: bool = False,
    follow: bool = True,
    delay: float = 1.0,
    timeout: float = 30.0,
    allow_host: str | Iterable[str] | None = None,
    date_format: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> pl.DataFrame:
    """Add the sources' new stories to the archive at `output`, and return the whole archive.

    A source is the URL or path of a feed, a sitemap, a page, a folder of pages or a WordPress export.
    Whatever was collected is written even if the run is interrupted; after a kill, the next run has it.
    """
    require_extra("collect", "Collecting", _EXTRA)
    _check_numbers(limit, delay, timeout)
    found = Sources.of([sources] if isinstance(sources, str | os.PathLike) else sources)
    wanted = Wanted(limit, _since(since, date_format), refresh)
    selection = Selection.of(select or {}, date_format)
    work = Work(threads, progress=progress, cancelled=cancelled)
    hosts = [allow_host] if isinstance(allow_host, str) else list(allow_host or [])
    named = [*found.addresses, *(host if "://" in host else f"http://{host}" for host in hosts)]
    fetcher = cache(partial(_fetcher, named, delay, timeout))
    if named:
        fetcher()  # refuses a malformed address before any work is done
    path = None if output is None else Path(output)
    if path is not None:
        check_table_path(path)
        check_output(path, map(Path, [*found.pages, *found.files]))

    with closing(Journal(path)) as journal:
        store = Store.read(path)
        harvest = Harvest(store, journal, wanted)
        recent = recent_pages(store, wanted.since, date_format) if refresh else {}
        try:
            Walk(harvest, fetcher, selection, work, follow, recent).run(found)
        except BaseException:
            if harvest.tally["added"] or harvest.tally["refreshed"]:
                _save(path, journal, harvest, selection)
            raise
        if harvest.tally["failed"] and harvest.tally["failed"] == harvest.tally.total():
            raise MastheadError(f"Nothing could be collected. {harvest.first_failure}")
        return _save(path, journal, harvest, selection)


def _check_numbers(limit: int | None, delay: float, timeout: float) -> None:
    if limit is not None and limit < 1:
        raise MastheadError(f"--limit must be at least 1, not {limit}.")
    if not 0 <= delay <= 3600:
        raise MastheadError(f"--delay takes 0 to 3,600 seconds, not {delay}.")
    if not 0 < timeout <= 3600:
        raise MastheadError(f"--timeout takes more than 0 and up to 3,600 seconds, not {timeout}.")


def _since(since: str | date | None, date_format: str | None) -> str | None:
    if since is None:
        return None
    if time := iso_time(str(since), date_format):
        return time
    raise MastheadError(f"--since takes a date such as 2025-01-31, not {since!r}.")


def _fetcher(named: list[str], delay: float, timeout: float) -> "Fetcher":
    from masthead.crawl.fetching import Fetcher
    from masthead.crawl.guard import Guard, web_url
    from masthead.crawl.requesting import Requester

    try:
        guard = Guard(map(web_url, named))
    except MastheadError as error:
        raise MastheadError(f"Cannot collect: {error}.") from None
    return Fetcher(Requester(guard, timeout), delay)


def _save(path: Path | None, journal: Journal, harvest: Harvest, selection: Selection) -> pl.DataFrame:
    columns = [selector.column for selector in selection.selectors]
    # Read afresh: the user may have edited the archive during a long run.
    table = Store.read(path).extend(journal.rows(is_new=True), journal.rows(is_new=False), columns)
    journal.clear()
    for column in columns:
        if (harvest.pages_read or harvest.tally["added"]) and not harvest.matched[column]:
            notes.warn(f"--select found no {column} in the {notes.counted(harvest.pages_read, 'page')} read.")
    size = f" {path} has {notes.counted(len(table), 'row')}." if path else ""
    notes.tell(harvest.summary() + size)
    return table
