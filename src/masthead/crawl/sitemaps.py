"""Sitemaps, their indexes, and plain lists of addresses."""

from dataclasses import dataclass

from lxml import etree

from masthead.crawl.documents import safe_xml
from masthead.crawl.story import squeezed
from masthead.crawl.times import first_time
from masthead.errors import MastheadError


@dataclass(frozen=True)
class Link:
    address: str
    is_sitemap: bool = False
    changed: str | None = None
    """Nothing behind the link was published after this."""
    title: str | None = None
    published: str | None = None


def read_sitemap(text: str) -> list[Link]:
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    root = etree.fromstring(safe_xml(text), parser)
    if root is None:
        raise MastheadError("it is a damaged sitemap")
    return [
        Link(
            address.partition("#")[0],
            is_sitemap=entry.tag.endswith("sitemap"),
            changed=first_time(entry.findtext("{*}lastmod")),
            title=squeezed(entry.findtext("{*}news/{*}title")) or None,
            published=first_time(entry.findtext("{*}news/{*}publication_date")),
        )
        for entry in root.iter("{*}url", "{*}sitemap")
        if (address := squeezed(entry.findtext("{*}loc")))
    ]


def read_list(text: str) -> list[Link]:
    """An address a line. Lines that start with `#` are comments."""
    return [Link(address) for line in text.splitlines() if (address := line.partition("#")[0].strip())]
