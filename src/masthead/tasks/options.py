"""The keyword options that jobs share."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypedDict, cast

from masthead.archive.executor import Progress, Work
from masthead.archive.formats.file import EXTENSIONS, extension
from masthead.archive.formats.file import Options as FileOptions
from masthead.archive.memory import read_size
from masthead.archive.parts import Parts, read_parts
from masthead.archive.reading import Source, files_of, read_archive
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


class StreamOptions(Options, total=False):
    """For jobs that read an archive in parts."""

    memory: str | int | None
    cluster: Any
    scratch: str | os.PathLike[str] | None


def work_of(options: Options, known: type = Options) -> Work:
    """Every job starts here, so this is where a misspelt option is caught."""
    for name in options.keys() - known.__annotations__.keys():
        raise unknown_name("option", name, known.__annotations__)
    given: Mapping[str, Any] = options
    memory = None if given.get("memory") is None else read_size(given["memory"])
    return Work(
        given.get("threads"), given.get("seed") or 0, given.get("progress"), given.get("cancelled"), memory
    )


@contextmanager
def working(options: Options, known: type = StreamOptions) -> Iterator[Work]:
    """`work_of`, connected to the cluster for the length of the block."""
    work, given = work_of(options, known), cast(Mapping[str, Any], options)
    if given.get("cluster") is None:
        yield work
        return
    from masthead.archive.cluster import connected

    with connected(given["cluster"]) as cluster:
        yield replace(work, cluster=cluster)


@contextmanager
def open_parts(source: Source, options: StreamOptions) -> Iterator[Parts]:
    reading = FileOptions(options.get("sheet"), options.get("table"), options.get("encoding"))
    with working(options) as work, read_parts(source, reading, work, options.get("scratch")) as parts:
        yield parts


def open_archive(source: Source, options: Options) -> Archive:
    return read_archive(
        source, sheet=options.get("sheet"), table=options.get("table"), encoding=options.get("encoding")
    )


def open_pairs(source: Source, key: str, value: str) -> Archive:
    """A table that gives each `key` a `value`. In Python, a plain dict from one to the other serves."""
    if isinstance(source, Mapping) and all(isinstance(each, str | int | None) for each in source.values()):
        return read_archive({key: list(source), value: list(source.values())})
    return read_archive(source)


def archive_or_texts(source: Source | None, say: str | Iterable[str] | None) -> Source:
    if (source is None) == (say is None):
        raise MastheadError("Give either an archive or --say TEXT.")
    if isinstance(source, str) and extension(source) not in EXTENSIONS:
        try:
            files_of(source)
        except MastheadError as error:
            raise MastheadError(f"{error} If it is a text, give it with --say, or say= in Python.") from None
    return listed(say) if source is None else source


def plain_options(options: Mapping[str, Any]) -> Options:
    return cast(Options, {name: value for name, value in options.items() if name in Options.__annotations__})


def given_roles(options: Mapping[str, Any]) -> dict[str, str]:
    return {role: options[role] for role in ROLES if options.get(role) is not None}


def listed(values: Any) -> list[str]:
    """An option that may be repeated, given as nothing, one value or several."""
    if values is None:
        return []
    return [str(value) for value in ([values] if isinstance(values, str | int | float) else values)]
