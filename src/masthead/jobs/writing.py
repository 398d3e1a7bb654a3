"""Where a job's table goes."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path

import polars as pl

from masthead import notes
from masthead.archive.files import check_output
from masthead.archive.writing import Tables, check_table_path, write_table
from masthead.errors import MastheadError

FilePath = str | os.PathLike[str]
OnPart = Callable[[pl.DataFrame], object]


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[object]) -> None:
    """Refuse, before the work starts, outputs that would replace each other or an input that is a path."""
    paths = [Path(each) for each in outputs if each is not None]
    kept = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
    for path in paths:
        check_output(path, kept)
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise MastheadError(f"Two outputs are the same file, {paths[0]}. Give each its own name.")


class TableOutput:
    """Made before the work starts, to refuse a bad path at once. Without a path it writes nothing."""

    def __init__(
        self,
        path: FilePath | None,
        inputs: Iterable[object],
        report: FilePath | None = None,
        on_part: OnPart | None = None,
    ) -> None:
        """`inputs` and the job's `report` are checked as by `check_outputs`."""
        self._path, self._on_part = None if path is None else Path(path), on_part
        if self._path is not None:
            check_table_path(self._path)
        check_outputs([path, report], inputs)

    def write(self, table: Tables) -> pl.DataFrame | None:
        """Returns the whole table, unless `on_part` takes its parts, which are then not kept."""
        kept: list[pl.DataFrame] = []
        lengths = []

        def passing() -> Iterator[pl.DataFrame]:
            for part in [table] if isinstance(table, pl.DataFrame) else table:
                (self._on_part or kept.append)(part)
                lengths.append(len(part))
                yield part

        try:
            if self._path is None:
                deque(passing(), maxlen=0)
            else:
                write_table(passing(), self._path)
                notes.tell(f"Wrote {notes.counted(sum(lengths), 'row')} to {self._path}.")
        finally:
            if isinstance(table, Generator):
                table.close()  # which stops its tasks, before their temporary files are removed
        return pl.concat(kept) if kept else None
