"""The archives that were brought to the desk. Each is read once, and kept as Parquet with its roles."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from masthead.archive.cells import spread_sample
from masthead.archive.flat import flat_column
from masthead.archive.formats.file import EXTENSIONS, extension
from masthead.archive.reading import read_archive
from masthead.archive.roles import ROLES, TEXT_ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.archive.writing import write_table
from masthead.errors import MastheadError, require_rows, unknown_name
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.records import Record, Records

_ROWS = "rows.parquet"
_LONGEST_EXAMPLE = 120


@dataclass(frozen=True)
class Upload(Record):
    name: str
    """What the user's file was called."""
    rows: int
    examples: dict[str, str]
    """Each column, and the start of one of its cells."""
    roles: dict[str, str]
    notes: list[str]
    sample: bool = False

    @property
    def has_text(self) -> bool:
        return self.title is not None

    @property
    def title(self) -> str | None:
        """The column that best stands for a story."""
        return next((self.roles[role] for role in TEXT_ROLES if role in self.roles), None)

    def options(self, reserved: Collection[str] = ()) -> dict[str, Any]:
        """What makes a job use these very roles, and guess no others. `reserved` columns lose theirs."""
        roles = {role: column for role, column in self.roles.items() if column not in reserved}
        return roles | {
            "ignore": [name for name in self.examples if name not in (*roles.values(), *reserved)]
        }


class Archives(Records[Upload]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Upload, "archive")

    def inbox(self, id: str, name: str) -> Path:
        """Where to put an upload's bytes. Its name only picks one of the extensions that the reader knows."""
        return self.folder(id) / (
            "upload" + next((each for each in EXTENSIONS if each == extension(name)), "")
        )

    def admit(
        self, id: str, file: Path, name: str, reading: Mapping[str, str | None], *, sample: bool = False
    ) -> Upload:
        with heard() as said:
            try:
                archive = replace(read_archive(file, **reading), name=name)
            except MastheadError as error:
                raise MastheadError(str(error).replace(str(file), name)) from error
            require_rows(len(archive.frame), name)
            roles = guess_roles(archive)
        write_table(archive.frame, self.folder(id) / _ROWS)
        examples = {column.name: _example(column) for column in archive.frame}
        notes = [note.replace(str(file), name) for note in (*said.warnings, *said.notes)]
        return self.save(Upload(id, time.time(), name, len(archive.frame), examples, roles, notes, sample))

    def set_roles(self, id: str, roles: Mapping[str, str]) -> Upload:
        upload = self.get(id)
        for role, column in roles.items():
            if role not in ROLES:
                raise unknown_name("role", role, ROLES)
            if column not in upload.examples:
                raise unknown_name("column", column, upload.examples, where=upload.name)
            if list(roles.values()).count(column) > 1:
                raise MastheadError(f"Column {column!r} can have only one role.")
        return self.save(replace(upload, roles={role: roles[role] for role in ROLES if role in roles}))

    def open(self, id: str) -> Archive:
        name = self.get(id).name
        return Archive(_read(self.folder(id) / _ROWS).clone(), name)

    def delete(self, id: str) -> None:
        super().delete(id)
        _read.cache_clear()


@lru_cache(maxsize=1)
def _read(path: Path) -> pl.DataFrame:
    return read_archive(path).frame


def _example(column: pl.Series) -> str:
    cells = flat_column(spread_sample(column, 1)).cast(pl.String).str.head(_LONGEST_EXAMPLE)
    return next(iter(cells), None) or ""
