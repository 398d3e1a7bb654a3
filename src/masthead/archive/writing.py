"""Writing a table in the format that a file's extension names."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl

from masthead.archive.files import written_whole
from masthead.archive.flat import flat, json_ready
from masthead.archive.spreadsheet_text import guard
from masthead.errors import MastheadError


def check_table_path(path: Path) -> None:
    """Refuse a path whose extension names no table format."""
    if path.suffix.lower() not in _WRITERS:
        raise MastheadError(
            f"Cannot tell which format to write {path} in. End its name with one of {', '.join(_WRITERS)}."
        )


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write the whole table to `path`, or leave `path` as it was."""
    check_table_path(path)
    with written_whole(path) as draft, draft.open("wb") as stream:
        try:
            _WRITERS[path.suffix.lower()](frame, stream)
        except pl.exceptions.PolarsError as error:
            raise MastheadError(f"Cannot write {path}: {error}") from error


def write_csv(frame: pl.DataFrame, stream: BinaryIO, *, separator: str = ",") -> None:
    """Write UTF-8 CSV that a spreadsheet can open without running any of its texts."""
    # A lone null would be a blank line, which readers skip.
    null = '""' if frame.width == 1 else ""
    guard(flat(frame)).write_csv(stream, separator=separator, null_value=null)


def _write_jsonl(frame: pl.DataFrame, stream: BinaryIO) -> None:
    json_ready(frame).write_ndjson(stream)


def _write_xlsx(frame: pl.DataFrame, stream: BinaryIO) -> None:
    from masthead.archive.workbook import write_workbook

    write_workbook(frame, stream)


_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], object]] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, separator="\t"),
    ".jsonl": _write_jsonl,
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": _write_xlsx,
}
