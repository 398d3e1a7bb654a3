"""The one way in: any path, table or list becomes an `Archive`."""

import glob
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias

import polars as pl

from masthead import notes
from masthead.archive.formats.file import (
    EXTENSIONS,
    Options,
    extension,
    is_packed,
    read_bytes,
    read_file,
    unpacked,
)
from masthead.archive.formats.header import literal_name, unique_names
from masthead.archive.formats.in_memory import read_object
from masthead.archive.table import Archive
from masthead.archive.uniting import United, kinds_of
from masthead.errors import MastheadError

MOST_TEXT_BYTES = 10 * 2**20
STANDARD_INPUT = "standard input"


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = (
    str
    | os.PathLike[str]
    | Archive
    | pl.DataFrame
    | pl.LazyFrame
    | ArrowTable
    | Mapping[str, Any]
    | Iterable[Any]
)


def read_archive(
    source: Source, *, sheet: str | None = None, table: str | None = None, encoding: str | None = None
) -> Archive:
    """Read a file, folder, glob, `-` for standard input, list of paths, table, or list of texts or dicts.

    A lone string is a path. Strings in a list are texts, so a list of files must hold `Path` objects.
    """
    if isinstance(source, Archive):
        return source
    options = Options(sheet, table, encoding)
    if isinstance(source, Iterator):
        source = list(source)
    name, files = files_of(source)
    if isinstance(source, str) and source == "-":
        return _read_stream(sys.stdin.buffer.read(), STANDARD_INPUT, options)
    if files:
        return _checked(_read_files(name, files, options))
    with reading(name):
        archive = read_object(source)
    return _checked(archive)


def files_of(source: Source) -> tuple[str, list[tuple[Path, str]]]:
    """What to call the source, and its files, each with what to call it."""
    if isinstance(source, str | os.PathLike) and source != "-":
        typed = [os.fspath(source)]
    elif isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike):
        typed = [str(path) for path in source]
    else:
        return "the table", []
    name = typed[0] if len(typed) == 1 else f"{typed[0]} and {notes.counted(len(typed) - 1, 'other file')}"
    with reading(name[:200]):
        paths = [path for pattern in typed for path in _expand(pattern)]
    return name, [(path, name if path == Path(name) else str(path)) for path in paths]


def spooled(
    stream: BinaryIO,
    name: str,
    most: int,
    options: Options,
    new_file: Callable[[], AbstractContextManager[Path]],
) -> Archive | Path:
    """Standard input or a pipe: read, or copied to a file if it unpacks to more than `most` bytes."""
    start = plain = stream.read(most + 1)
    if len(start) <= most and is_packed(start):
        with unpacked(io.BytesIO(start), name) as inner:
            plain = inner.read(most + 1)
    if len(plain) <= most:
        return _read_stream(plain, name, options)
    with new_file() as path, path.open("wb") as file:
        file.write(start)
        shutil.copyfileobj(stream, file)
    return path


def _read_stream(data: bytes, name: str, options: Options) -> Archive:
    with reading(name):
        return _checked(archive_of_stream(read_bytes(data, name, options), name))


def archive_of_stream(frame: pl.DataFrame, name: str) -> Archive:
    if name == STANDARD_INPUT:
        return Archive(frame, name, bare_texts=frame.columns == ["text"])
    return Archive.of_files(frame, name, (Path(name),))


def _checked(archive: Archive) -> Archive:
    archive = replace(archive, frame=with_literal_names(archive.frame))
    refuse_long_texts(archive)
    return archive


def with_literal_names(frame: pl.DataFrame) -> pl.DataFrame:
    if any(literal_name(name) != name for name in frame.columns):
        frame = frame.clone()
        frame.columns = unique_names(frame.columns)
    return frame


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what libraries raise on damaged input into a message that names it."""
    try:
        yield
    except MastheadError:
        raise
    except RecursionError:
        raise MastheadError(f"{name} is nested too deeply to be a table.") from None
    except (OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise MastheadError(f"Cannot read {name}: {reason}.") from error


def _read_files(name: str, files: list[tuple[Path, str]], options: Options) -> Archive:
    frames = []
    for path, label in files:
        with reading(label):
            frames.append(with_literal_names(read_file(path, label, options)))
    if len(frames) > 1:
        united = United.of(map(kinds_of, frames))
        frames = [pl.concat(united.conform(frame, len(frame)) for frame in frames)]
    return Archive.of_files(frames[0], name, tuple(path for path, _ in files))


def _expand(typed: str) -> list[Path]:
    """The files that a name stands for. A file that exists is never taken as a pattern."""
    if not typed:
        raise MastheadError("The archive's path is empty.")
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path.expanduser fails on `~draft.csv`
    if path.is_dir():
        found = [
            file for file in _matches(glob.escape(str(path)) + "/**") if extension(file.name) in EXTENSIONS
        ]
        if not found:
            raise MastheadError(f"The folder {typed} has no {', '.join(EXTENSIONS)} files.")
        return found
    if found := [path] if path.exists() else _matches(str(path)):
        return found
    raise MastheadError(f"There is no file {typed}.")


def _matches(pattern: str) -> list[Path]:
    """Files in the order that people number them, without hidden ones or Excel's lock files."""

    def numbered(name: str) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", Path(name).as_posix())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], name

    paths = map(Path, sorted(glob.glob(pattern, recursive=True), key=numbered))  # noqa: PTH207
    return [path for path in paths if path.is_file() and not path.name.startswith("~$")]


def refuse_long_texts(archive: Archive) -> None:
    for column in archive.frame:
        if column.dtype == pl.String:
            sizes = column.str.len_bytes()
        elif column.dtype == pl.List(pl.String):
            sizes = column.list.eval(pl.element().str.len_bytes()).list.sum()
        else:
            continue
        if len(rows := (sizes > MOST_TEXT_BYTES).arg_true()):
            raise MastheadError(
                f"Row {archive.first_row + rows[0] + 1:,} of {archive.name} has "
                f"{sizes[rows[0]] / 2**20:.1f} MB in the column "
                f"{column.name!r}. The limit for a text is {MOST_TEXT_BYTES // 2**20} MB."
            )
