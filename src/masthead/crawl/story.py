"""One collected story, and what makes two of them the same."""

import hashlib
import re
from dataclasses import dataclass, field, fields
from urllib.parse import urlsplit

_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|mc_[ce]id", re.IGNORECASE)


@dataclass(frozen=True)
class Story:
    """A row of the archive. Times are in ISO 8601, with the publisher's offset where it is known."""

    origin: str
    url: str | None = None
    title: str | None = None
    lead: str | None = None
    text: str | None = None
    bold: str | None = None
    time: str | None = None
    section: str | None = None
    authors: str | None = None
    outlet: str | None = None
    images: int | None = None
    videos: int | None = None
    comments: int | None = None
    collected: str | None = None
    selected: dict[str, str | int] = field(default_factory=dict)
    """What the user's selectors found, by column. It outranks the fields above."""

    def row(self) -> dict[str, str | int | None]:
        return {name: getattr(self, name) for name in COLUMNS} | self.selected


COLUMNS = tuple(each.name for each in fields(Story) if each.name != "selected")
COUNTS = ("images", "videos", "comments")


def is_web(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def host_of(url: str | None) -> str | None:
    """`example.org` for `https://www.Example.org/news`."""
    try:
        return (urlsplit(url or "").hostname or "").removeprefix("www.") or None
    except ValueError:
        return None


def is_front_page(url: str) -> bool:
    return bool(re.fullmatch(r"[^/]*//[^/?#]*/?(?:#.*)?", url))


def address_key(address: str) -> str:
    """An address without what varies between links to one page: scheme, `www.`, last slash, tracking."""
    parts = re.fullmatch(r"(?is)https?://(?:www\.)?([^/?#]*)([^?#]*)\??([^#]*)(.*)", address)
    if not parts:
        return address
    host, path, query, fragment = parts.groups()
    kept = [pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])]
    return f"//{host.lower()}{path.rstrip('/')}?{'&'.join(kept)}{fragment}"


def wording_key(title: object, text: object) -> str:
    """What identifies a story that has no address."""
    words = f"{title or ''} {text or ''}".split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()


def joined_names(names: list[str]) -> str | None:
    return "; ".join(dict.fromkeys(filter(None, map(squeezed, names)))) or None


def squeezed(text: str | None) -> str:
    """The text on one line, with single spaces."""
    return " ".join((text or "").split())
