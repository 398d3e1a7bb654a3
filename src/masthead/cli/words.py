"""The command that finds rising and fading words."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import masthead
from masthead.cli.flags import ArchivePath, Json, Report, Settings, TableFile, key_values
from masthead.cli.showing import show_table


def words(
    archive: ArchivePath,
    output: TableFile = None,
    since: Annotated[
        str | None,
        Option(metavar="DATE", help="Where the recent texts start; by default, the span's last fifth."),
    ] = None,
    top: Annotated[int, Option(metavar="N", help="How many words of each trend.")] = 100,
    method: Annotated[
        str | None, Option(metavar="NAME", help="burst (the default), support, pmi or segmented.")
    ] = None,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="Words to hide: a list, a jieba dictionary or this table.")
    ] = None,
    settings: Settings = None,
    report: Report = None,
    as_json: Json = False,
    **streaming: Any,
) -> None:
    """List the words that are rising, and those that are fading."""
    table = masthead.words(
        archive,
        since=since,
        top=top,
        method=method,
        known=known,
        set=key_values(settings),
        output=output,
        report=report,
        **streaming,
    )
    show_table(table, written_to=output, as_json=as_json)
