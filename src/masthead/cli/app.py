"""The `masthead` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import masthead
from masthead.cli import audience, check, collect, dedup, demo, models, serve, words
from masthead.cli.running import command

app = typer.Typer(
    help="Understand news and its readers from a publisher's own archive.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help pages take several times as long to appear as plain ones.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    check.check,
    models.train,
    models.predict,
    models.evaluate,
    models.compare,
    models.recipes,
    dedup.dedup,
    words.words,
    audience.hashtags,
    audience.portraits,
    audience.recommend,
    collect.collect,
    serve.serve,
]
for function in _COMMANDS:
    app.command()(command(function))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"masthead {masthead.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    # Searching the libraries' own objects for cycles, as they load and at exit, is a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows would otherwise get a code page that lacks most of the world's labels.
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # As for Ctrl-C, so that temporary files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="masthead", windows_expand_args=False)
