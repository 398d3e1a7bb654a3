"""Arguments and flags that mean the same on every command."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from masthead.archive.role_names import ROLES
from masthead.errors import MastheadError

_ARCHIVE_HELP = "A table file, a folder or glob of them, or - for standard input."

ArchivePath = Annotated[str, Argument(metavar="ARCHIVE", help=_ARCHIVE_HELP)]
OptionalArchive = Annotated[str | None, Argument(metavar="[ARCHIVE]", help=_ARCHIVE_HELP)]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file, from train.")]
TableFile = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write the table to a .csv, .tsv, .jsonl, .parquet or .xlsx file.",
    ),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write one self-contained page with charts.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]
Prefix = Annotated[str, Option(metavar="WORD", help="Put this before the added columns' names.")]
Target = Annotated[
    list[str] | None, Option(metavar="COL", help="The column to learn. A second is a finer level.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]


def _flag(name: str, kind: Any, metavar: str, text: str) -> Parameter:
    option = Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


SHARED = [
    *(_flag(role, str, "COL", f"The column whose role is {role}.") for role in ROLES),
    _flag("ignore", list[str], "COL", "Give this column no role. May be repeated."),
    _flag("sheet", str, "NAME", "The sheet of an xlsx file."),
    _flag("table", str, "NAME", "The table of an SQLite file."),
    _flag("encoding", str, "NAME", "The encoding of a text file that is not UTF-8."),
    _flag("date_format", str, "FORMAT", "How dates are written, such as dd/mm/yyyy."),
    _flag("threads", int, "N", "Threads to use; by default, all. Results do not depend on it."),
    _flag("seed", int, "N", "Seed of every random choice; by default, 0."),
]
"""The flags of every command that takes `**options`."""

_MEMORY = _flag("memory", str, "SIZE", "The memory to keep within, such as 8GB.")
_CLUSTER = _flag("cluster", str, "ADDRESS", "Run on the Dask scheduler at this address.")
STREAMING = [
    _MEMORY,
    _CLUSTER,
    _flag("scratch", Path, "DIR", "Where temporary files go; by default, the system's folder for them."),
]
"""The further flags of a command that takes `**streaming`."""

LEARNING = [
    _flag("task", str, "topic|lean|count", "By default it follows from the target."),
    _flag("holdout", str, "KIND", "How to hold rows out: time, outlet, user, random or folds."),
    _flag("split", str, "COL", "A column that marks rows train or test."),
    _flag("missing", list[str], "VALUE", "A target that means there is none. May be repeated."),
    _flag("separator", str, "TEXT", "What parts several labels in one cell."),
    _flag("feature", list[str], "COL", "Also learn from this column. May be repeated."),
    _flag("ratings", Path, "FILE", "Lean: a table of outlets' ratings, in place of --target."),
    _flag("settle", float, "DAYS", "Counts: how long one takes to finish; by default, 3."),
    _flag("busy", float, "N", "Counts: what makes a story busy; by default, the recent top tenth."),
    _flag("language", str, "CODE", "For recipes that split words; by default it is detected."),
    _flag("dictionary", Path, "FILE", "Words that such recipes must keep whole."),
    _MEMORY,
    _CLUSTER,
]
"""The further flags of a command that takes `**learning`."""


def key_values(pairs: list[str] | None, flag: str = "--set") -> dict[str, str]:
    values = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise MastheadError(f"{flag} takes KEY=VALUE, not {pair!r}.")
        values[key.strip()] = value
    return values
