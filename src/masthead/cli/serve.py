"""The command that serves the desk."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from masthead import notes


def serve(
    models: Annotated[
        list[Path] | None,
        Argument(metavar="[MODEL]...", help="Model files, served by their names. By default, the sample's."),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any address but this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(metavar="SECRET", envvar="MASTHEAD_TOKEN", help="What every caller must send.")
    ] = None,
    home: Annotated[
        Path,
        Option(metavar="DIR", envvar="MASTHEAD_HOME", help="Where archives, models and results are kept."),
    ] = Path("~/.masthead"),
) -> None:
    """Serve the desk, with every job in a browser, and the HTTP API."""
    from masthead.cli.status import status
    from masthead.jobs.desk.home import Desk
    from masthead.web.app import create_app
    from masthead.web.server import address_of, check_access, listen, server_of

    check_access(host, token)
    desk = Desk(home.expanduser().absolute(), [path.expanduser().absolute() for path in models or ()])
    with listen(host, port) as listener:
        desk.offer_sample(status.progress)
        names = ", ".join(served.name for served in desk.models.all())
        notes.tell(f"Serving {names}. Work is kept in {desk.home}.")
        notes.tell(f"The desk is at {address_of(listener)} (Ctrl+C stops it).")
        with suppress(KeyboardInterrupt):
            server_of(create_app(desk, token)).run([listener])
