"""A table or view of a SQLite database, opened read-only."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

from masthead.archive.formats.values import from_columns
from masthead.errors import MastheadError, unknown_name

_TABLES = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"


def read_sqlite(path: Path, name: str, table: str | None) -> pl.DataFrame:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            quoted = _choose(dict(database.execute(_TABLES)), name, table).replace('"', '""')
            cursor = database.execute(f'SELECT * FROM "{quoted}"')
            names = [column[0] for column in cursor.description]
            rows = cursor.fetchall()
    except sqlite3.Error as error:
        raise MastheadError(f"Cannot read the database {name}: {error}.") from None
    return from_columns((column, [row[place] for row in rows]) for place, column in enumerate(names))


def _choose(kinds: dict[str, str], name: str, table: str | None) -> str:
    if table is not None:
        if table.casefold() not in map(str.casefold, kinds):
            raise unknown_name("table", table, kinds, where=name)
        return table
    tables = [table for table, kind in kinds.items() if kind == "table"]
    if not tables:
        raise MastheadError(f"{name} has no tables.")
    if len(tables) > 1:
        raise MastheadError(f"{name} has several tables. Choose one with --table: {', '.join(kinds)}.")
    return tables[0]
