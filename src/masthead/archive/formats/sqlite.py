"""A table or view of a SQLite database, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import polars as pl

from masthead.archive.formats.values import from_columns
from masthead.errors import MastheadError, unknown_name

_FIRST_BATCH = 1000
_TABLES = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"


def sqlite_batches(path: Path, name: str, table: str | None, size: int | None) -> Iterator[pl.DataFrame]:
    """The rows in tables of about `size` bytes, or all in one."""
    # Not `as_uri`, which for a Windows share names a host, and SQLite takes none.
    address = f"file:{quote(bytes(path.resolve()))}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            quoted = _choose(dict(database.execute(_TABLES)), name, table).replace('"', '""')
            cursor = database.execute(f'SELECT * FROM "{quoted}"')
            names = [column[0] for column in cursor.description]
            wanted = _FIRST_BATCH
            while True:
                rows = cursor.fetchall() if size is None else cursor.fetchmany(wanted)
                frame = from_columns((key, [row[place] for row in rows]) for place, key in enumerate(names))
                yield frame
                if size is None or len(rows) < wanted:
                    return
                wanted = max(len(rows) * size // int(frame.estimated_size() + 64 * len(rows)), 1)
    except sqlite3.Error as error:
        raise MastheadError(f"Cannot read the database {name}: {error}.") from None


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
