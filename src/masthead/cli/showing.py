"""Results on stdout: readable on a terminal, CSV in a pipe, or one JSON object."""

import io
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from masthead.errors import MastheadError

if TYPE_CHECKING:
    import polars as pl

    from masthead.evaluation.result import Evaluation

_MOST_ROWS_SHOWN = 40
_LONGEST_CELL = 90
_WRAPPED_WIDTH = 20
"""A wider column wraps, and gets at least this much."""
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
"""A text must not be able to steer the terminal."""


def show_text(text: str) -> None:
    _clear_progress()
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()))
        print(
            textwrap.fill(line.translate(_CONTROLS), width, subsequent_indent=indent, break_on_hyphens=False)
        )


def show_aside(text: str) -> None:
    """On stderr, beside a table on stdout."""
    _clear_progress()
    print(text.translate(_CONTROLS), file=sys.stderr)


def show_json(value: dict[str, Any]) -> None:
    _clear_progress()
    print(json.dumps(value, ensure_ascii=False, allow_nan=False, default=str))


def show_evaluation(evaluation: "Evaluation", as_json: bool) -> None:
    if as_json:
        show_json(evaluation.to_dict())
    else:
        show_text(repr(evaluation))


def show_table(table: "pl.DataFrame", *, written_to: object = None, as_json: bool = False) -> None:
    with showing_parts(written_to, as_json) as show:
        show(table)


@contextmanager
def showing_parts(written_to: object, as_json: bool) -> Iterator[Callable[["pl.DataFrame"], None]]:
    """Show a job's table as its parts come, unless it goes to a file; `--json` then only says where."""
    from masthead.archive.flat import json_ready
    from masthead.archive.writing import write_csv

    lengths: list[int] = []
    start: list[pl.DataFrame] = []

    @_reported()
    def show(part: "pl.DataFrame") -> None:
        if written_to is None and as_json:
            _clear_progress()
            opening = "," if sum(lengths) and len(part) else "" if lengths else '{"rows": ['
            print(opening, json_ready(part).write_json()[1:-1], sep="", end="")
        elif written_to is None and sys.stdout.isatty():
            start[:] = [(start[0].vstack(part) if start else part).head(_MOST_ROWS_SHOWN)]
        elif written_to is None:
            # Through Python's own stream, whose error for a closed pipe Typer knows to pass over quietly.
            rendered = io.BytesIO()
            write_csv(part, rendered, header=not lengths)
            sys.stdout.flush()
            sys.stdout.buffer.write(rendered.getbuffer())
        sys.stdout.flush()
        lengths.append(len(part))

    yield show
    _clear_progress()
    if start:
        draw_table(start[0], sum(lengths))
    elif as_json and written_to is None:
        print("]}")
    elif as_json:
        show_json({"output": str(written_to), "rows": sum(lengths)})


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Or Python would try again to write what is left, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise MastheadError(f"Cannot write to standard output: {error.strerror}.") from None


def draw_table(table: "pl.DataFrame", rows: int | None = None) -> None:
    """The first of its `rows`, and as many columns as can be read."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    _clear_progress()
    console, shown = Console(), table.head(_MOST_ROWS_SHOWN)
    columns = {
        each.name: list(map(_cell, each)) for each in shown if each.null_count() < len(each) or not len(each)
    }
    widths = {name: max(map(cell_len, [name, *cells])) for name, cells in columns.items()}
    names = _fitting(widths, console.width)
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        side: Any = "right" if shown[name].dtype.is_numeric() else "left"
        drawn.add_column(
            Text(_cell(name)), justify=side, no_wrap=widths[name] <= _WRAPPED_WIDTH, overflow="fold"
        )
    for row in zip(*map(columns.__getitem__, names), strict=True):
        drawn.add_row(*map(Text, row))
    console.print(drawn)
    more = (rows or len(table)) - len(shown)
    left_out = [f"{more:,} more rows"] * (more > 0)
    if left_out := left_out + [_cell(name) for name in columns if name not in names]:
        show_text(f"Not shown: {', '.join(left_out)}. For everything, give -o FILE or use a pipe.")


def _fitting(widths: dict[str, int], room: int) -> list[str]:
    """The columns to show: the first, the first text, and then from the last, where a job adds its own."""
    texts = [name for name, width in widths.items() if width > 1.5 * _WRAPPED_WIDTH]
    chosen = set()
    for name in dict.fromkeys([*list(widths)[:1], *texts[:1], *reversed(widths)]):
        room -= min(widths[name], _WRAPPED_WIDTH) + 2
        if room >= 0:
            chosen.add(name)
    return [name for name in widths if name in chosen]


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "" if value is None else f"{value:,.3f}" if isinstance(value, float) else str(value)
    return (text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…").translate(_CONTROLS)


def _clear_progress() -> None:
    from masthead.cli.status import status

    status.clear()
