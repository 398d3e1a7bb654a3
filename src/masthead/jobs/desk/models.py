"""The models that the desk serves, by name. A file that is replaced is read again."""

import hashlib
import re
import threading
import timeit
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from masthead import notes
from masthead.errors import MastheadError, unknown_name
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.records import AbsentError, make_folder
from masthead.tasks.model import Model, load

SUFFIX = ".masthead"
_LONGEST_NAME = 48
_NAME = re.compile(rf"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\Z)\w[\w-]{{0,{_LONGEST_NAME + 7}}}")
"""Letters, digits and hyphens, but none of Windows' devices."""

Stamp = tuple[int, ...] | None


@dataclass(frozen=True)
class Served:
    name: str
    path: Path
    stamp: Stamp
    version: str
    """The start of the file's SHA-256."""
    model: Model
    sample: bool
    """Whether it learnt from the bundled sample."""
    seconds: float
    """About how long it takes over one short text."""

    @property
    def fields(self) -> list[str]:
        """The columns that it needs."""
        reader = self.model.reader
        return [*(name for role, name in reader.roles.items() if role != "collected"), *reader.features]


class Shelf:
    def __init__(self, given: Iterable[Path], folder: Path, samples: Path | None) -> None:
        """`given` files come first, then those in `folder`, then those in `samples`."""
        self._folder, self._samples, self._lock = folder, samples, threading.Lock()
        self._given: dict[str, Path] = {}
        for path in given:
            if self._given.setdefault(path.stem, path) != path:
                raise MastheadError(
                    f"{self._given[path.stem]} and {path} would both be served as {path.stem!r}. Rename one."
                )
        self._served = {name: _read(name, path) for name, path in self._given.items()}

    def paths(self) -> dict[str, Path]:
        found = dict(self._given)
        for folder in filter(None, (self._folder, self._samples)):
            for path in sorted(folder.glob(f"*{SUFFIX}")):
                found.setdefault(path.stem, path)
        return found

    def all(self) -> list[Served]:
        readable = []
        for name in self.paths():
            with suppress(MastheadError):  # asking for it by name says what is wrong
                readable.append(self.get(name))
        return readable

    def ready(self, name: str) -> Served | None:
        """The model, if it is in memory and its file has not changed."""
        served = self._served.get(name)
        return served if served is not None and served.stamp == _stamp(served.path) else None

    def get(self, name: str) -> Served:
        if served := self.ready(name):
            return served
        with self._lock:
            served = self._served[name] = self.ready(name) or self._reread(name)
            return served

    def is_own(self, served: Served) -> bool:
        """Whether it was trained here, and so may be replaced or deleted here."""
        return served.name not in self._given and served.path.parent == self._folder

    def free_name(self, wish: str, promised: Collection[str]) -> str:
        """A name like `wish` that no model has, on file systems that ignore case too."""
        stem = "-".join(re.findall(r"\w+", wish))[:_LONGEST_NAME] or "model"
        taken = {name.casefold() for name in (*self.paths(), *promised)}
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name.casefold() not in taken and _NAME.fullmatch(name))

    def check_name(self, name: str, promised: Sequence[str], *, replacing: bool) -> None:
        if not _NAME.fullmatch(name):
            raise MastheadError(
                f"A model's name is a short run of letters, digits and hyphens, not {name!r}."
            )
        for other in (other for other in (*self.paths(), *promised) if other.casefold() == name.casefold()):
            if other != name or name in self._given:
                raise MastheadError(f"There is already a model {other!r}. Choose another name.")
            if not replacing:
                raise MastheadError(f"There is already a model {name!r}. Choose another name, or replace it.")

    def put(self, name: str, model: Model) -> Served:
        model.save(make_folder(self._folder) / f"{name}{SUFFIX}")
        with self._lock:
            served = self._served[name] = _read(name, self.paths()[name])
            return served

    def delete(self, name: str) -> None:
        if not self.is_own(served := self.get(name)):
            raise MastheadError(
                f"Only models that were trained here can be deleted here, and {name!r} was not."
            )
        with self._lock:
            served.path.unlink(missing_ok=True)
            self._served.pop(name, None)

    def _reread(self, name: str) -> Served:
        paths, old = self.paths(), self._served.get(name)
        if name not in paths:
            self._served.pop(name, None)
            raise AbsentError(str(unknown_name("model", name, paths)))
        stamp = _stamp(paths[name])
        try:
            return _read(name, paths[name], sample=paths[name].parent == self._samples)
        except MastheadError as error:
            if old is None:
                raise
            # It may be half copied. Its stamp will change again when it is whole.
            notes.warn(f"Still serving version {old.version} of {name!r}. {error}")
            return replace(old, stamp=stamp)


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(name: str, path: Path, *, sample: bool = False) -> Served:
    while True:
        stamp, model = _stamp(path), load(path)
        with suppress(FileNotFoundError), path.open("rb") as file:
            version = hashlib.file_digest(file, "sha256").hexdigest()[:12]
            if _stamp(path) == stamp:  # or else the version might be another file's
                break
    ask = partial(model.predict, say="So that no client waits for kernels to load")
    with heard():
        ask(explain=True)
        seconds = min(timeit.repeat(ask, number=1, repeat=3))
    return Served(name, path, stamp, version, model, sample, seconds)
