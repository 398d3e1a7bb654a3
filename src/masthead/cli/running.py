"""What surrounds every command: shared flags, notes and progress on stderr, and errors as exit codes."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

import typer

from masthead.cli.flags import LEARNING, SHARED
from masthead.errors import MastheadError


def command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as a command. Its `**options` or `**learning` are the shared flags and a progress bar."""
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    takes_options = len(own) < len(signature.parameters)
    shared = LEARNING + SHARED if "learning" in signature.parameters else SHARED if takes_options else []

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        from masthead.cli.status import status

        if (arguments.get("threads") or 0) > 0:
            # polars reads this once, when it is imported.
            os.environ["POLARS_MAX_THREADS"] = str(arguments["threads"])
        try:
            with status:
                function(**arguments, **({"progress": status.progress} if takes_options else {}))
        except MastheadError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None

    parameters = own + [flag for flag in shared if flag.name not in signature.parameters]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
