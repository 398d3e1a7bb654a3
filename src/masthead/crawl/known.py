"""Which stories an archive already has."""

from collections.abc import Iterable, Mapping
from typing import Any

from masthead.crawl.story import address_key, is_front_page, is_web, wording_key

_TELLING = ("origin", "title", "time")


class Known:
    """Finds a story's row. Rows are numbered in the order that they are added."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows: dict[str, int] = {}
        self._files: set[tuple[Any, Any]] = set()
        self._urls: dict[str, Mapping[str, Any]] = {}
        self._count = 0
        for row in rows:
            self.add(row)

    def add(self, row: Mapping[str, Any]) -> int:
        url, origin = row.get("url"), row.get("origin")
        keys = [address_key(str(each)) for each in (url, origin) if each] + _without_address(row)
        for key in keys:
            self._rows.setdefault(key, self._count)
        if url:
            self._urls.setdefault(keys[0], {name: row.get(name) for name in _TELLING})
        self._files.add((origin, row.get("collected")))
        self._count += 1
        return self._count - 1

    def at(self, address: str) -> int | None:
        """The row that was read from this address, or has it as its own."""
        return self._rows.get(address_key(address))

    def is_page(self, address: str) -> bool:
        """Whether this is a story's own address. An origin may be a feed, which has to be read again."""
        return address_key(address) in self._urls and not is_front_page(address)

    def has_borrowed_url(self, row: Mapping[str, Any]) -> bool:
        """Whether a page gives another story's address as its own, as pages from a careless template do."""
        key = address_key(row["url"] or "")
        owner = self._urls.get(key)
        if owner is None or key == address_key(row["origin"]):
            return False
        return all(row[name] != owner[name] for name in _TELLING)

    def find(self, row: Mapping[str, Any]) -> int | None:
        """`is_page` in a row says that its origin held this story alone, as a feed does not."""
        url = row.get("url")
        keys = [address_key(url)] if url else _without_address(row)
        # A file that now holds a page with another address holds another story.
        if row.get("is_page") and (not url or is_web(row["origin"])):
            keys.append(address_key(row["origin"]))
        return next((self._rows[key] for key in keys if key in self._rows), None)

    def has_file(self, path: str, saved: str) -> bool:
        """Whether the file was read, and has not changed since."""
        return (path, saved) in self._files


def _without_address(row: Mapping[str, Any]) -> list[str]:
    return [] if row.get("url") else [wording_key(row.get("title"), row.get("text"))]
