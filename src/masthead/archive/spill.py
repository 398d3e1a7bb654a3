"""What a job keeps between its steps: in memory while that is small, else in files that workers share."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.temporary import temporary_path
from masthead.errors import MastheadError

Value = TypeVar("Value", bound=pl.DataFrame | NDArray[Any])


@dataclass(frozen=True)
class Held(Generic[Value]):
    """A handle on the rows `first` to `last` of a table or an array. One on a file is cheap to send."""

    place: Value | str
    first: int
    last: int

    def __len__(self) -> int:
        return self.last - self.first

    def within(self, first: int, last: int) -> "Held[Value]":
        return Held(self.place, self.first + int(first), self.first + int(last))

    def load(self, rows: NDArray[Any] | None = None, columns: Sequence[str] | None = None) -> Value:
        """Everything, or only the numbered `rows` and a table's `columns`. Do not write to the result."""
        value: Any = self.place
        if isinstance(value, str) and value.endswith(".arrow"):
            return _read_table(value, self.first, len(self), rows, columns)  # type: ignore[return-value]
        if isinstance(value, str):
            mapped = np.asarray(np.load(value, mmap_mode="r"))[self.first : self.last]
            return mapped.copy() if rows is None else mapped.take(rows, axis=0)  # type: ignore[return-value]
        value = (value if columns is None else value.select(columns))[self.first : self.last]
        if rows is not None:  # `take` is several times as quick as indexing, for an array's whole rows
            value = value.take(rows, axis=0) if isinstance(value, np.ndarray) else value[rows]
        return value  # type: ignore[no-any-return]

    def discard(self) -> None:
        """Free the disk. Not for a task to call: one that is run again needs its input."""
        if isinstance(self.place, str):
            with suppress(OSError):  # Windows keeps a file that is still mapped, until the folder goes
                Path(self.place).unlink()


@dataclass(frozen=True)
class Spill:
    folder: Path | None = None
    """None keeps everything in memory."""

    def hold(self, value: Value) -> Held[Value]:
        if self.folder is None:
            return Held(value, 0, len(value))
        with self.new_file(".arrow" if isinstance(value, pl.DataFrame) else ".npy") as path:
            if isinstance(value, pl.DataFrame):
                value.write_ipc(path, compat_level=pl.CompatLevel.oldest())
            else:
                np.save(path, value, allow_pickle=False)
        return Held(str(path), 0, len(value))

    @contextmanager
    def new_file(self, suffix: str) -> Iterator[Path]:
        """A fresh name each time, so that a task which is run again disturbs nothing."""
        assert self.folder is not None
        with _reported(self.folder.parent):
            yield self.folder / f"{os.urandom(8).hex()}{suffix}"


@contextmanager
def spill_on_disk(parent: str | os.PathLike[str] | None) -> Iterator[Spill]:
    """A private folder under `parent`, or under the system's temporary one, for the length of the block."""
    base = Path(os.path.expanduser(tempfile.gettempdir() if parent is None else parent)).resolve()  # noqa: PTH111
    with _reported(base):
        folder = temporary_path(base)
        folder.mkdir(mode=0o700)
    try:
        yield Spill(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MastheadError(
            f"Cannot keep temporary files in {folder}: {reason}. Name a folder with room, with --scratch."
        ) from error


def _read_table(
    path: str, first: int, length: int, rows: NDArray[Any] | None, columns: Sequence[str] | None
) -> pl.DataFrame:
    """Mapped, so that only the pages which are asked for are read."""
    import pyarrow as pa

    with pa.memory_map(path) as file:
        table = pa.ipc.open_file(file).read_all()
    if rows is None and columns is None and length == len(table):
        # A table may outlive the job, and a mapped file cannot be removed on Windows, nor freed elsewhere.
        with pa.OSFile(path) as file:
            table = pa.ipc.open_file(file).read_all()
    table = table.slice(first, length)
    table = table if columns is None else table.select(list(columns))
    return pl.DataFrame(table if rows is None else table.take(rows))
