"""Things that the desk keeps, each in a folder of its own with a record in JSON.

The record is written last and whole, so a folder without one is work that a kill cut short.
"""

import json
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generic, TypeVar

from masthead.archive.files import written_whole
from masthead.errors import MastheadError

_RECORD = "record.json"
_ABANDONED_AFTER = 24 * 3600


class AbsentError(MastheadError):
    """The desk has nothing of that name."""


@dataclass(frozen=True)
class Record:
    id: str
    created: float
    """Seconds since 1970."""


Kept = TypeVar("Kept", bound=Record)


def make_folder(path: Path) -> Path:
    """The folder and its parents, which only their owner may open: they hold unpublished stories."""
    try:
        for folder in [each for each in reversed([path, *path.parents]) if not each.is_dir()]:
            folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise MastheadError(
            f"Cannot write to {path}: {error.strerror}. Name another folder with --home."
        ) from error
    return path


class Records(Generic[Kept]):
    def __init__(self, folder: Path, kind: type[Kept], noun: str) -> None:
        self._folder, self._noun = folder, noun
        self._kept: dict[str, Kept] = {}
        for path in folder.glob("[0-9a-f]" * 12):
            with suppress(OSError, ValueError, TypeError):
                if (path / _RECORD).exists():
                    self._kept[path.name] = kind(**json.loads((path / _RECORD).read_bytes()))
                elif time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                    shutil.rmtree(path)

    def new_id(self) -> str:
        """With an empty folder. Nothing that a user sends is ever part of its path."""
        return make_folder(self._folder / secrets.token_hex(6)).name

    def folder(self, id: str) -> Path:
        return self._folder / id

    def newest_first(self) -> list[Kept]:
        return sorted(self._kept.copy().values(), key=lambda record: -record.created)

    def get(self, id: str) -> Kept:
        if (record := self._kept.get(id)) is None:
            raise AbsentError(f"There is no {self._noun} {id!r}. It may have been deleted.")
        return record

    def remember(self, record: Kept) -> None:
        """A change that need not outlast this process."""
        self._kept[record.id] = record

    def save(self, record: Kept) -> Kept:
        with written_whole(self.folder(record.id) / _RECORD) as draft:
            draft.write_text(json.dumps(asdict(record), indent=1), "utf-8")
        self.remember(record)
        return record

    def delete(self, id: str) -> None:
        self._kept.pop(id, None)
        (self.folder(id) / _RECORD).unlink(missing_ok=True)
        shutil.rmtree(self.folder(id), ignore_errors=True)
