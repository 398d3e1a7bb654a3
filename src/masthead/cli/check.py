"""The command that audits an archive."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import masthead
from masthead.cli.flags import ArchivePath, Json, Report, TableFile, Target
from masthead.cli.showing import show_json, show_text


def check(
    archive: ArchivePath,
    target: Target = None,
    output: TableFile = None,
    task: Annotated[str | None, Option(metavar="topic|lean|count", help="As for train.")] = None,
    missing: Annotated[list[str] | None, Option(metavar="VALUE", help="As for train.")] = None,
    separator: Annotated[str | None, Option(metavar="TEXT", help="As for train.")] = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="As for train.")] = None,
    settle: Annotated[float | None, Option(metavar="DAYS", help="As for train.")] = None,
    report: Report = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find what is wrong with an archive before training: copies, gaps, leaks and wrong labels."""
    audit = masthead.check(
        archive,
        target,
        task=task,
        missing=missing,
        separator=separator,
        ratings=ratings,
        settle=settle,
        output=output,
        report=report,
        **options,
    )
    if as_json:
        show_json(audit.to_dict())
    else:
        show_text(repr(audit))
