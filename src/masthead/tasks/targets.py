"""Where the right answers come from: a column of the archive, or its outlets' ratings."""

from collections.abc import Collection, Sequence

import polars as pl

from masthead.archive.reading import Source
from masthead.archive.roles import guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.tasks.options import Options, given_roles
from masthead.tasks.task import Choices


def target_column(
    archive: Archive, targets: Sequence[str], ratings: Source | None, choices: Choices, options: Options
) -> pl.Series:
    """A cell for each row: a list if there is a separator, and a struct for two levels."""
    if bool(targets) == (ratings is not None):
        raise MastheadError(
            "Give either --target COL, the column to learn, or --ratings FILE for outlets' lean."
        )
    if ratings is None:
        names = list(map(archive.column, targets))
        if len(names) > 2 or len(set(names)) < len(names):
            raise MastheadError("Give --target once, or twice for a coarse column and a finer one under it.")
        columns = [without(_split(archive.frame[name], choices.separator), choices.missing) for name in names]
        return columns[0] if len(columns) == 1 else pl.DataFrame(columns).to_struct(names[0])
    from masthead.tasks.ratings import rate_outlets

    outlet = options.get("outlet") or guess_roles(archive, given_roles(options)).get("outlet")
    if outlet is None:
        raise MastheadError(
            f"--ratings needs each row's outlet. Name that column of {archive.name} with --outlet."
        )
    return rate_outlets(archive.frame[archive.column(outlet)], ratings).rename("lean")


def without(column: pl.Series, missing: Collection[str]) -> pl.Series:
    """The column with null in place of the values, in any case, that the user calls missing."""
    if column.dtype == pl.Struct:
        raise MastheadError(f"Column {column.name!r} holds records, not labels or numbers.")
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if not missing:
        return column
    spellings = pl.Series([value.strip().lower() for value in missing])
    cell = pl.element() if column.dtype == pl.List else pl.first()
    is_missing = cell.cast(pl.String).str.strip_chars().str.to_lowercase().is_in(spellings.implode())
    if column.dtype == pl.List:
        return column.list.filter(~is_missing)
    if column.dtype.is_numeric():
        is_missing |= cell.cast(pl.Float64).is_in(spellings.cast(pl.Float64, strict=False).implode())
    return column.to_frame().select(pl.when(~is_missing).then(cell)).to_series()


def _split(column: pl.Series, separator: str | None) -> pl.Series:
    if separator is None or column.dtype.is_nested():
        return column
    cells = column.cast(pl.String).str.strip_chars()
    if not (cells.str.starts_with("[") & cells.str.ends_with("]")).all():
        return cells.str.split(separator)
    # A list as pandas or JSON writes it into a cell.
    items = cells.str.strip_prefix("[").str.strip_suffix("]").str.split(separator)
    return items.list.eval(pl.element().str.strip_chars().str.replace(r"""^['"](.*)['"]$""", "${1}"))
