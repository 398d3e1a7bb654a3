"""The `demo` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import masthead
from masthead.cli.flags import Json, Report
from masthead.cli.showing import draw_table, show_json, show_text


def demo(
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FOLDER", help="Where to put the sample and what is made of it."),
    ] = Path("masthead-demo"),
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Run every job on a bundled sample of invented stories."""
    from masthead.cli.status import status
    from masthead.reports.tour import ORIGIN

    status.silence_notes()
    steps = masthead.demo(output, report=report, progress=status.progress)
    if as_json:
        found = [
            vars(step) | {"table": None if step.table is None else step.table.to_dicts()} for step in steps
        ]
        show_json({"folder": str(output), "steps": found})
        return
    show_text(ORIGIN)
    for step in steps:
        show_text(f"\n{step.question}\n  $ {step.command}" + (f"\n  {step.finding}" if step.finding else ""))
        if step.table is not None:
            draw_table(step.table)
    show_text(
        f"\nThe sample, models and reports are in {output}. Try the commands there, or on your own archive."
    )
