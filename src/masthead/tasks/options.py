"""The keyword options that jobs share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from masthead.archive.executor import Progress, Work
from masthead.archive.reading import Source, read_archive
from masthead.archive.roles import ROLES
from masthead.archive.table import Archive
from masthead.errors import MastheadError, unknown_name


class Options(TypedDict, total=False):
    """How to read an archive, which column has which role, and how to run. None means the default."""

    sheet: str | None
    table: str | None
    encoding: str | None
    date_format: str | None
    ignore: str | Iterable[str] | None

    title: str | None
    lead: str | None
    text: str | None
    bold: str | None
    time: str | None
    section: str | None
    authors: str | None
    outlet: str | None
    user: str | None
    id: str | None
    images: str | None
    videos: str | None
    collected: str | None

    threads: int | None
    seed: int | None
    progress: Progress | None
    cancelled: Callable[[], bool] | None


def work_of(options: Options, known: type = Options) -> Work:
    """Every job starts here, so this is where a misspelt option is caught."""
    for name in options.keys() - known.__annotations__.keys():
        raise unknown_name("option", name, known.__annotations__)
    return Work(
        options.get("threads"), options.get("seed") or 0, options.get("progress"), options.get("cancelled")
    )


def open_archive(source: Source, options: Options) -> Archive:
    return read_archive(
        source, sheet=options.get("sheet"), table=options.get("table"), encoding=options.get("encoding")
    )


def archive_or_texts(source: Source | None, say: str | Iterable[str] | None, options: Options) -> Archive:
    if (source is None) == (say is None):
        raise MastheadError("Give either an archive or --say TEXT.")
    return open_archive(listed(say) if source is None else source, options)


def given_roles(options: Mapping[str, Any]) -> dict[str, str]:
    return {role: options[role] for role in ROLES if options.get(role) is not None}


def listed(values: Any) -> list[str]:
    """An option that may be repeated, given as nothing, one value or several."""
    if values is None:
        return []
    return [str(value) for value in ([values] if isinstance(values, str | int | float) else values)]
