"""Where stories wait, safe from a kill, until the archive is written."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from masthead.errors import MastheadError

Row = dict[str, Any]


class JournalError(MastheadError):
    """Such as a full disk. Unlike a fault in one document, it ends the run."""


class Journal:
    """A SQLite file beside the archive. Its lock keeps a second run out, and ends with the process."""

    def __init__(self, archive: Path | None) -> None:
        self._archive = archive
        target = archive and Path(os.path.realpath(archive))
        self._path = target and target.with_name(f".{target.name}.journal")
        with self._reported():
            self._database = sqlite3.connect(self._path or ":memory:", timeout=0, isolation_level=None)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS entries (is_new INTEGER, row TEXT);"
            )

    def add(self, row: Row, *, is_new: bool) -> None:
        """A new story, or a fresh count for one that is known."""
        with self._reported():
            self._database.execute("INSERT INTO entries VALUES (?, ?)", (is_new, json.dumps(row)))

    def rows(self, *, is_new: bool) -> list[Row]:
        with self._reported():
            found = self._database.execute(
                "SELECT row FROM entries WHERE is_new = ? ORDER BY rowid", [is_new]
            )
            return [json.loads(row) for (row,) in found]

    def clear(self) -> None:
        """Once the archive has the rows. A kill just before this is harmless: they are then known."""
        with self._reported():
            self._database.execute("DELETE FROM entries")

    def close(self) -> None:
        """An empty journal leaves no file behind."""
        with self._reported(), closing(self._database):
            is_empty = not self._database.execute("SELECT 1 FROM entries LIMIT 1").fetchone()
        if is_empty and self._path:
            self._path.unlink(missing_ok=True)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                self._database.close()
                raise MastheadError(f"Another run is collecting into {self._archive}. Wait for it.") from None
            raise JournalError(f"Cannot use {self._path}, where collected stories wait: {error}.") from None
