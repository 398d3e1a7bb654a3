"""An archive in memory, and the way back to the kind of table that the user passed in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from masthead.archive.formats.file import extension
from masthead.archive.formats.header import literal_name
from masthead.errors import MastheadError, unknown_name


@dataclass(frozen=True)
class Archive:
    frame: pl.DataFrame
    """Every row and column as the user has them."""
    name: str
    """What messages call it."""
    paths: tuple[Path, ...] = ()
    """The files read, so that an output never replaces one."""
    pandas_input: Any = field(default=None, repr=False, compare=False)
    bare_texts: bool = False
    """Whether it came as a list or a lone column of texts, not as a table."""
    first_row: int = 0
    is_part: bool = False
    """Whether these are only some of the rows, which must not decide anything for a whole column."""

    @classmethod
    def of_files(cls, frame: pl.DataFrame, name: str, paths: tuple[Path, ...]) -> "Archive":
        are_lines = frame.columns == ["text"] and all(extension(path.name) == ".txt" for path in paths)
        return cls(frame, name, paths, bare_texts=are_lines)

    def column(self, name: str | int) -> str:
        """The column called `name`, or the only one that differs from it just in case or outer spaces."""
        if not isinstance(name, str | int):  # pandas numbers its columns by default
            raise MastheadError(f"Give a column's name, not a {type(name).__name__}.")
        name, columns = str(name), self.frame.columns
        if literal_name(name) in columns:
            return literal_name(name)
        alike = [column for column in columns if column.strip().casefold() == name.strip().casefold()]
        if len(alike) != 1:
            raise unknown_name("column", name, columns, where=self.name)
        return alike[0]

    def with_added(self, added: pl.DataFrame) -> Any:
        """The input plus these columns, row for row. A pandas input keeps its index and dtypes."""
        if self.pandas_input is None:
            return self.frame.hstack(added)
        result = self.pandas_input.copy()
        for name, column in added.to_pandas().items():
            if added[name].dtype.is_integer() and added[name].has_nulls():
                column = added[name].to_pandas(use_pyarrow_extension_array=True).astype("Int64")  # not floats
            result[name] = column.array  # by position: an index may repeat its labels
        return result

    def like_input(self, frame: pl.DataFrame) -> Any:
        """A result that is not row for row: pandas for a pandas input, else polars."""
        return frame if self.pandas_input is None else frame.to_pandas()
