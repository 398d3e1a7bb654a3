"""What `--by` and `--within` name: a column, a role, or `month`."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from masthead.archive.cells import is_textual
from masthead.archive.dates import parse_times
from masthead.archive.flat import flat_column
from masthead.archive.roles import ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.facts_plain import names_of
from masthead.tasks.model import Model
from masthead.tasks.options import Options, given_roles, listed

MONTH = "month"


@dataclass(frozen=True)
class Grouper:
    model: Model
    archive: Archive
    options: Options

    @cached_property
    def roles(self) -> dict[str, str]:
        return guess_roles(self.archive, given_roles(self.options), ignore=listed(self.options.get("ignore")))

    def groups(self, name: str, flag: str) -> pl.DataFrame:
        """`row` and its `group`, which is null where it has none. A story of two authors has two lines."""
        cells = self.cells(name, flag)
        if cells.name == self.roles.get("authors"):
            cells = names_of(cells.to_frame("authors"), "authors")
        elif cells.dtype.is_nested() and not (cells.dtype == pl.List and is_textual(cells.explode())):
            cells = flat_column(cells)
        lines = cells.to_frame("group").with_row_index("row")
        if cells.dtype == pl.List:
            lines = lines.explode("group", empty_as_null=True)
        if is_textual(lines["group"]):
            return lines.with_columns(pl.col("group").cast(pl.String).str.strip_chars().replace("", None))
        return lines.fill_nan(None)

    def cells(self, name: str, flag: str) -> pl.Series:
        """A column of that name comes first."""
        try:
            return self.archive.frame[self.archive.column(name)]
        except MastheadError as error:
            word = name.strip().casefold()
            role = {MONTH: "time", "author": "authors"}.get(word, word)
            if role not in ROLES:
                raise MastheadError(f"{error} {flag} also takes outlet, authors, section or month.") from None
        if role not in self.roles:
            raise MastheadError(
                f"{flag} {name} needs the {role}. Name that column of {self.archive.name} with --{role}."
            )
        column, reader = self.archive.frame[self.roles[role]], self.model.reader
        if word != MONTH:
            return column
        date_format = self.options.get("date_format") or reader.date_format
        times = parse_times(column, date_format=date_format, zone=reader.zone, day_first=reader.day_first)
        return times.local.dt.to_string("%Y-%m").rename(MONTH)
