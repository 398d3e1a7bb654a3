"""The one way in: any path, table or list becomes an `Archive`."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from masthead import notes
from masthead.archive.formats.file import EXTENSIONS, Options, extension, read_bytes, read_file
from masthead.archive.formats.header import literal_name, unique_names
from masthead.archive.formats.in_memory import read_object
from masthead.archive.table import Archive
from masthead.errors import MastheadError

MOST_TEXT_BYTES = 10 * 2**20


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = (
    str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowTable | Mapping[str, Any] | Iterable[Any]
)


def read_archive(
    source: Source, *, sheet: str | None = None, table: str | None = None, encoding: str | None = None
) -> Archive:
    """Read a file, folder, glob, `-` for standard input, list of paths, table, or list of texts or dicts.

    A lone string is a path. Strings in a list are texts, so a list of files must hold `Path` objects.
    """
    options = Options(sheet, table, encoding)
    if isinstance(source, Iterator):
        source = list(source)
    if isinstance(source, str) and source == "-":
        with _reading("standard input"):
            frame = read_bytes(sys.stdin.buffer.read(), "standard input", options)
        archive = Archive(frame, "standard input", bare_texts=frame.columns == ["text"])
    elif isinstance(source, str | os.PathLike):
        archive = _read_paths([os.fspath(source)], options)
    elif isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike):
        archive = _read_paths([str(path) for path in source], options)
    else:
        with _reading("the table"):
            archive = read_object(source)
    archive = replace(archive, frame=_with_literal_names(archive.frame))
    _refuse_long_texts(archive)
    return archive


def _with_literal_names(frame: pl.DataFrame) -> pl.DataFrame:
    if any(literal_name(name) != name for name in frame.columns):
        frame = frame.clone()
        frame.columns = unique_names(frame.columns)
    return frame


@contextmanager
def _reading(name: str) -> Iterator[None]:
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


def _read_paths(typed: list[str], options: Options) -> Archive:
    name = typed[0] if len(typed) == 1 else f"{typed[0]} and {notes.counted(len(typed) - 1, 'other file')}"
    with _reading(name[:200]):
        paths = [path for pattern in typed for path in _expand(pattern)]
    frames = []
    for path in paths:
        label = name if path == Path(name) else str(path)
        with _reading(label):
            frames.append(_with_literal_names(read_file(path, label, options)))
    frame = _unite(frames) if len(frames) > 1 else frames[0]
    are_lines = frame.columns == ["text"] and all(extension(path.name) == ".txt" for path in paths)
    return Archive(frame, name, tuple(paths), bare_texts=are_lines)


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


def _unite(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """All rows and all columns. Names that differ only in case are one column."""
    spellings: dict[str, str] = {}
    types: dict[str, set[pl.DataType]] = {}
    renamed = []
    for frame in frames:
        if len(set(map(str.casefold, frame.columns))) == frame.width:
            frame = frame.rename(
                {name: spellings.setdefault(name.casefold(), name) for name in frame.columns}
            )
        renamed.append(frame)
        for column in frame:
            if column.null_count() < len(column):
                types.setdefault(column.name, set()).add(column.dtype)
    aligned = [pl.DataFrame([_align(column, types.get(column.name, set())) for column in f]) for f in renamed]
    return pl.concat(aligned, how="diagonal_relaxed")


def _align(column: pl.Series, types: set[pl.DataType]) -> pl.Series:
    """The column in a type that it shares with its namesakes, with nothing rounded."""
    if types and column.null_count() == len(column):
        return pl.Series(column.name, dtype=pl.Null).extend_constant(None, len(column))
    if len(types) < 2 or all(kind.is_integer() for kind in types):
        return column
    if column.dtype == pl.Struct:
        column = column.struct.json_encode()
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    texts = column.cast(pl.String)
    if any(kind == pl.List for kind in types):
        return (
            texts.to_frame().select(pl.when(pl.first().is_not_null()).then(pl.list(pl.first()))).to_series()
        )
    return texts


def _refuse_long_texts(archive: Archive) -> None:
    for column in archive.frame:
        if column.dtype == pl.String:
            sizes = column.str.len_bytes()
        elif column.dtype == pl.List(pl.String):
            sizes = column.list.eval(pl.element().str.len_bytes()).list.sum()
        else:
            continue
        if len(rows := (sizes > MOST_TEXT_BYTES).arg_true()):
            raise MastheadError(
                f"Row {rows[0] + 1:,} of {archive.name} has {sizes[rows[0]] / 2**20:.1f} MB in the column "
                f"{column.name!r}. The limit for a text is {MOST_TEXT_BYTES // 2**20} MB."
            )
