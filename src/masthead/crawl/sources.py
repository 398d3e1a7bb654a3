"""What the user's sources stand for: web addresses, saved pages, and other files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from masthead.crawl.story import is_web
from masthead.errors import MastheadError

_PAGE = re.compile(r"(?i)\.(?:[sx]?html?)(?:\.gz)?$")
_LISTING = re.compile(r"(?i)\.(?:xml|rss|atom|wxr)(?:\.gz)?$")
_BARE_HOST = re.compile(
    r"(?i)(?:www\.[^/\\]+|[\w.-]+\.(?:com|org|net)|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?=/))(?:/.*)?"
)


@dataclass(frozen=True)
class Sources:
    addresses: list[str]
    pages: list[str]
    """Files that are named like HTML."""
    files: list[str]
    """The others, whose contents will tell what they are."""

    @classmethod
    def of(cls, typed: Iterable[str | os.PathLike[str]]) -> "Sources":
        names = [os.fspath(each) for each in typed]
        if not names:
            raise MastheadError("Name a source: a feed, a sitemap, a page, a folder of pages or an export.")
        addresses = dict.fromkeys(name.strip() for name in names if is_web(name.strip()))
        paths = dict.fromkeys(
            str(path.resolve()) for name in names if not is_web(name.strip()) for path in _expanded(name)
        )
        pages = [path for path in paths if _PAGE.search(path)]
        return cls(list(addresses), pages, [path for path in paths if not _PAGE.search(path)])


def _expanded(name: str) -> list[Path]:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser fails on `~draft.html`
    if name and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        if found := list(_documents_in(path)):
            return found
        raise MastheadError(f"The folder {name} has no .html, .htm, .xml, .rss or .atom files.")
    matches = [str(path)] if os.path.exists(path) else glob.glob(str(path), recursive=True)  # noqa: PTH110, PTH207
    if found := [Path(match) for match in sorted(matches) if Path(match).is_file()]:
        return found
    if "://" in name:
        raise MastheadError(f"{name} is not an http or https address. For a file, give its path.")
    hint = f" For a site, write https://{name}." if _BARE_HOST.fullmatch(name) else ""
    raise MastheadError(f"There is no file or folder {name}.{hint}")


def _documents_in(folder: Path) -> Iterator[Path]:
    for place, folders, files in os.walk(folder):
        # A browser saves a page's frames and adverts in a folder that is named after it.
        parts = {f"{_PAGE.sub('', name)}_files" for name in files}
        folders[:] = sorted(name for name in folders if name not in parts and not name.startswith("."))
        for name in sorted(files):
            path = Path(place, name)
            if (_PAGE.search(name) or _LISTING.search(name)) and not name.startswith(".") and path.is_file():
                yield path
