"""Output files: they appear whole or not at all, and never replace an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from masthead.archive.temporary import temporary_path
from masthead.errors import MastheadError


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before the work starts, an output that cannot be written or would replace an input."""
    with _reported(path):
        target = _followed(path)
        if target.is_dir():
            raise MastheadError(f"The output {path} is a folder. Name a file.")
        if not target.parent.is_dir():
            raise MastheadError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
        exists = target.exists()
        if exists and not target.is_file():
            raise MastheadError(f"The output {path} is a device or a pipe. Name an ordinary file.")
        for source in inputs:
            if exists and _followed(source).exists() and target.samefile(_followed(source)):
                raise MastheadError(f"The output {path} would replace the input {source}. Name another file.")
        if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
            raise MastheadError(f"Cannot write {path}: it, or its folder, is read-only.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block ends without an error."""
    check_output(path, ())
    target = _followed(path)
    with _reported(path):
        draft = temporary_path(target.parent)
        # Unlike tempfile's private files, this one gets the permissions of any new file.
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                with suppress(OSError):  # some file systems have no permissions
                    shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _followed(path: Path) -> Path:
    """Where a link leads: the file there is written, and the link stays."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - as for archives


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MastheadError(f"Cannot write {path}: {error.strerror or error}.") from error
