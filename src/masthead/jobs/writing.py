"""Where a job's table goes."""

import os
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from masthead import notes
from masthead.archive.files import check_output
from masthead.archive.writing import check_table_path, write_table


class TableOutput:
    """Made before the work starts, to refuse a bad path at once. Without a path it writes nothing."""

    def __init__(self, path: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
        """Those of `inputs` that are paths must not be replaced."""
        self._path = None if path is None else Path(path)
        if self._path is not None:
            check_table_path(self._path)
            check_output(self._path, [Path(each) for each in inputs if isinstance(each, str | os.PathLike)])

    def write(self, table: pl.DataFrame) -> None:
        if self._path is not None:
            write_table(table, self._path)
            notes.tell(f"Wrote {notes.counted(len(table), 'row')} to {self._path}.")
