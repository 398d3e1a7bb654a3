"""The command that builds an archive."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import masthead
from masthead.cli.flags import Json
from masthead.cli.showing import show_table
from masthead.errors import MastheadError

_SOURCE_HELP = (
    "The URL or path of a feed, a sitemap, a page, a site, a folder of pages or a WordPress export."
)
_OUTPUT_HELP = "The .csv, .tsv, .jsonl, .parquet or .xlsx archive to start or extend."


def collect(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help=_SOURCE_HELP)],
    output: Annotated[Path | None, Option("--output", "-o", metavar="ARCHIVE", help=_OUTPUT_HELP)] = None,
    select: Annotated[
        list[str] | None,
        Option(metavar="COL=CSS", help="Take a column from these elements of each page. May be repeated."),
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Stop after this many new stories.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Leave out stories from before this.")] = None,
    refresh: Annotated[bool, Option("--refresh", help="Update recent stories' comment counts.")] = False,
    follow: Annotated[bool, Option(help="Fetch the pages that feeds and sitemaps link to.")] = True,
    delay: Annotated[float, Option(metavar="SECONDS", help="The pause between requests to a host.")] = 1.0,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The longest that a request may take.")] = 30.0,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="HOST[:PORT]", help="A private host that links may lead to. May be repeated."),
    ] = None,
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How a selected time is written, such as dd/mm/yyyy.")
    ] = None,
    threads: Annotated[
        int | None, Option(metavar="N", help="Cores to read saved pages with; by default, all.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Build or extend an archive from feeds, sitemaps, pages or a WordPress export."""
    from masthead.cli.status import status

    table = masthead.collect(
        sources,
        output,
        select=dict(map(_column_and_selector, select or [])),
        limit=limit,
        since=since,
        refresh=refresh,
        follow=follow,
        delay=delay,
        timeout=timeout,
        allow_host=allow_host,
        date_format=date_format,
        threads=threads,
        progress=status.progress,
    )
    show_table(table, written_to=output, as_json=as_json)


def _column_and_selector(pair: str) -> tuple[str, str]:
    column, equals, selector = pair.partition("=")
    if not equals or "[" in column:
        raise MastheadError(f"--select takes COLUMN=CSS, such as comments=.comment-count, not {pair!r}.")
    return column, selector
