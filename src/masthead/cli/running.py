"""What surrounds every command: shared flags, notes and progress on stderr, and errors as exit codes."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

import typer

from masthead.cli.flags import LEARNING, SHARED, STREAMING
from masthead.errors import MastheadError

_FLAGS = {"options": SHARED, "learning": LEARNING + SHARED, "streaming": STREAMING + SHARED}


def command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as a command. Its `**` parameter gets the flags that its name says, and `progress`."""
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    rest = [each.name for each in signature.parameters.values() if each.kind == each.VAR_KEYWORD]
    shared = _FLAGS[rest[0]] if rest else []

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        from masthead.cli.status import status

        if (arguments.get("threads") or 0) > 0:
            # polars reads this once, when it is imported.
            os.environ["POLARS_MAX_THREADS"] = str(arguments["threads"])
        try:
            with status:
                function(**arguments, **({"progress": status.progress} if rest else {}))
        except MastheadError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None

    parameters = own + [flag for flag in shared if flag.name not in signature.parameters]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
