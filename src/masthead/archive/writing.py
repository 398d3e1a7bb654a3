"""Writing a table in the format that a file's extension names."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from masthead.archive.files import written_whole
from masthead.archive.flat import flat, json_ready
from masthead.archive.spreadsheet_text import guard
from masthead.errors import MastheadError

Tables = pl.DataFrame | Iterable[pl.DataFrame]
"""A table, or its parts in order: at least one, and all with the same columns."""


def check_table_path(path: Path) -> None:
    """Refuse a path whose extension names no table format."""
    if path.suffix.lower() not in _WRITERS:
        raise MastheadError(
            f"Cannot tell which format to write {path} in. End its name with one of {', '.join(_WRITERS)}."
        )


def write_table(table: Tables, path: Path) -> None:
    """Write the whole table, which may come in parts, to `path`, or leave `path` as it was."""
    check_table_path(path)
    with written_whole(path) as draft, draft.open("wb") as stream:
        try:
            _WRITERS[path.suffix.lower()](iter([table] if isinstance(table, pl.DataFrame) else table), stream)
        except pl.exceptions.PolarsError as error:
            raise MastheadError(f"Cannot write {path}: {error}") from error


def write_csv(frame: pl.DataFrame, stream: BinaryIO, *, separator: str = ",", header: bool = True) -> None:
    """Write UTF-8 CSV that a spreadsheet can open without running any of its texts."""
    # A lone null would be a blank line, which readers skip.
    null = '""' if frame.width == 1 else ""
    guard(flat(frame)).write_csv(stream, separator=separator, null_value=null, include_header=header)


def _write_delimited(separator: str, parts: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    for place, part in enumerate(parts):
        write_csv(part, stream, separator=separator, header=not place)


def _write_jsonl(parts: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    for part in parts:
        json_ready(part).write_ndjson(stream)


def _write_parquet(parts: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    start = list(islice(parts, 2))
    if len(start) == 1:
        start[0].write_parquet(stream)
        return
    # polars is faster, and cannot add to a file.
    from pyarrow.parquet import ParquetWriter

    # By its path: after an error or Ctrl-C inside a Python stream, pyarrow writes to it again once closed.
    with ParquetWriter(stream.name, start[0].clear().to_arrow().schema, compression="zstd") as writer:
        for part in chain(start, parts):
            writer.write_table(part.to_arrow())


def _write_xlsx(parts: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    from masthead.archive.workbook import MOST_ROWS, write_workbook

    frame = next(parts)
    while len(frame) <= MOST_ROWS and (part := next(parts, None)) is not None:
        frame = frame.vstack(part)
    write_workbook(frame, stream)


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], BinaryIO], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
