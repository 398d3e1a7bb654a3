"""The command that finds copies."""

from typing import Annotated, Any

from typer import Option

import masthead
from masthead.cli.flags import ArchivePath, Json, Prefix, Report, TableFile
from masthead.cli.showing import showing_parts


def dedup(
    archive: ArchivePath,
    output: TableFile = None,
    drop: Annotated[bool, Option("--drop", help="Leave only the kept rows.")] = False,
    threshold: Annotated[
        float | None,
        Option(metavar="S", help="The least similarity of a copy; by default 0.4, and 0.95 for simhash."),
    ] = None,
    method: Annotated[str | None, Option(metavar="minhash|simhash", help="By default, minhash.")] = None,
    against: Annotated[
        str | None, Option(metavar="OTHER", help="Mark the rows that are already in this archive.")
    ] = None,
    prefix: Prefix = "",
    report: Report = None,
    as_json: Json = False,
    **streaming: Any,
) -> None:
    """Mark reposts, syndicated stories and light rewrites, or drop them."""
    with showing_parts(output, as_json) as show:
        masthead.dedup(
            archive,
            drop=drop,
            threshold=threshold,
            method=method,
            against=against,
            prefix=prefix,
            output=output,
            report=report,
            on_part=show,
            **streaming,
        )
