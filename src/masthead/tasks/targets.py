"""Where the right answers come from: a column of the archive, or its outlets' ratings."""

from collections.abc import Collection

import polars as pl

from masthead.archive.reading import Source
from masthead.archive.roles import guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.tasks.options import Options, given_roles


def target_column(
    archive: Archive, target: str | None, ratings: Source | None, missing: Collection[str], options: Options
) -> pl.Series:
    """A cell for each row, with null in place of the values that the user calls `missing`."""
    if (target is None) == (ratings is None):
        raise MastheadError(
            "Give either --target COL, the column to learn, or --ratings FILE for outlets' lean."
        )
    if target is not None:
        return _without(archive.frame[archive.column(target)], missing)
    from masthead.tasks.ratings import rate_outlets

    outlet = options.get("outlet") or guess_roles(archive, given_roles(options)).get("outlet")
    if outlet is None:
        raise MastheadError(
            f"--ratings needs each row's outlet. Name that column of {archive.name} with --outlet."
        )
    return rate_outlets(archive.frame[archive.column(outlet)], ratings).rename("lean")


def _without(column: pl.Series, missing: Collection[str]) -> pl.Series:
    if not missing or column.dtype.is_nested():
        return column
    spellings = [value.strip().lower() for value in missing]
    is_missing = column.cast(pl.String).str.strip_chars().str.to_lowercase().is_in(spellings)
    if column.dtype.is_numeric():
        numbers = pl.Series(spellings).cast(pl.Float64, strict=False)
        is_missing |= column.cast(pl.Float64).is_in(numbers.implode())
    return pl.select(pl.when(~is_missing).then(column)).to_series().rename(column.name)
