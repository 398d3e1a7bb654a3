"""From bytes to a document: bounded in size, decoded, and of a known kind."""

import gzip
import io
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

from masthead.archive.formats.encoding import is_damaged_utf8
from masthead.crawl.story import is_web
from masthead.errors import MastheadError

Kind = Literal["page", "feed", "sitemap", "list", "wordpress"]

MOST_PAGE_BYTES = 10 * 2**20
MOST_LISTING_BYTES = 50 * 2**20  # the sitemap protocol's own limit
MOST_FILE_BYTES = 2**30

_GZIP = b"\x1f\x8b"
_OPENING = 2**16
_DECLARED = re.compile(rb"""<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("rss", "feed", "rdf"), "feed"),
    **dict.fromkeys(("urlset", "sitemapindex"), "sitemap"),
}
_NOT_XML = re.compile(r"<!ENTITY[^>]*>?|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)"
)


def too_large(limit: int) -> MastheadError:
    return MastheadError(f"it is larger than the limit of {limit // 2**20:,} MB")


def inflated(data: bytes, limit: int) -> bytes:
    """The bytes, out of gzip if they are in it. No more than `limit` are ever unpacked."""
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise MastheadError(f"its compression is damaged ({error})") from None
    if len(data) > limit:
        raise too_large(limit)
    return data


def read_text(path: Path, limit: int) -> str:
    try:
        if path.stat().st_size > limit:
            raise too_large(limit)
        return decoded(inflated(path.read_bytes(), limit))
    except OSError as error:
        raise MastheadError(error.strerror or str(error)) from None


def decoded(data: bytes, charset: str | None = None) -> str:
    """Valid UTF-8 outranks what the server or the document declares, which is often out of date."""
    declared = _DECLARED.search(data, 0, 4096)
    for name in filter(None, ["utf-8-sig", charset, declared and declared[1].decode()]):
        with suppress(LookupError, ValueError):
            # The web's Latin-1 is Windows-1252, which has the curly quotes.
            text = data.decode("cp1252" if name.lower() in ("iso-8859-1", "latin1") else name)
            return text.encode(errors="replace").decode() if name != "utf-8-sig" else text
        if is_damaged_utf8(data):
            return data.decode("utf-8-sig", "replace")
    import chardet

    if (guess := chardet.detect(data, prefer_superset=True)["encoding"]) is None:
        raise MastheadError("it is not text")
    return data.decode(guess, "replace")


def kind_of(text: str) -> Kind:
    """Told by the first element, since names and content types are unreliable."""
    opening = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text[:_OPENING]).strip()
    if is_web(opening.lstrip()) or re.match(r"(?:#[^\n]*\n\s*)+https?://", opening):
        return "list"
    if not opening.startswith("<") and not re.search(r"(?i)<(?:html|body|rss|feed|urlset)\b", opening):
        raise MastheadError("it is not a page, a feed, a sitemap or a WordPress export")
    names = (match[1].lower() for match in re.finditer(r"<(?:\w+:)?([A-Za-z]\w*)", opening))
    first = next((name for name in names if name not in ("html", "body")), "")
    if first == "rss" and re.search(r"""xmlns:wp\s*=\s*["']https?://wordpress\.org/export/""", opening):
        return "wordpress"
    return _KINDS.get(first, "page")


def safe_xml(text: str) -> bytes:
    """UTF-8 XML that declares no entity, so that no parser can expand one, with stray `&` escaped."""
    text = re.sub(r"^<\?xml\s[^>]*>", "", _NOT_XML.sub(" ", text).lstrip())
    return _CDATA_OR_BARE_AMPERSAND.sub(lambda found: "&amp;" if found[0] == "&" else found[0], text).encode()


def reason_of(error: Exception) -> str:
    """Why a document was skipped, to follow its name and a colon."""
    if isinstance(error, MastheadError):
        return str(error).rstrip(".")
    return f"it could not be read ({type(error).__name__}: {error})"
