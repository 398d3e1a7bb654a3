"""The comment count that a page shows, where it declares none."""

import re

from lxml.html import HtmlElement

from masthead.crawl.counts import count_in
from masthead.crawl.story import address_key

_COUNTER = re.compile(
    r"comments?[-_]{0,2}(?:count|num(?:ber)?)(?![a-z])|(?:num|nb)[-_]?comments", re.IGNORECASE
)
_NO_PAGE = re.compile(r"^javascript:|\.(?:jpe?g|png|webp|gif)\b", re.IGNORECASE)


def shown_comments(tree: HtmlElement, url: str | None) -> int | None:
    """The number in elements and attributes named like a comment counter, if they all agree."""
    counts = set()
    for element in tree.iter("a", "span", "div", "button", "meta", "em", "i", "b", "strong", "h2", "h3", "p"):
        for name, value in element.items():
            if name in ("class", "id", "itemprop"):
                if "omment" not in value or not _COUNTER.search(value):
                    continue
                shown = element.get("content") or element.text_content().strip()
            elif "omment" in name and _COUNTER.search(name) and value.isdecimal():
                shown = value
            else:
                continue
            if len(shown) < 40 and not is_elsewhere(element, url):
                counts.add(count_in(shown))
    counts.discard(None)
    return counts.pop() if len(counts) == 1 else None


def is_elsewhere(element: HtmlElement, url: str | None) -> bool:
    """Whether the element belongs to another story: it lies in a sidebar, or in a link that leads away."""
    for holder in (element, *element.iterancestors("a", "aside", "nav")):
        link = holder.get("href", "").partition("#")[0]
        if holder.tag in ("aside", "nav") or (link and not _NO_PAGE.search(link) and not _is_own(link, url)):
            return True
    return False


def _is_own(link: str, url: str | None) -> bool:
    """By the last part of the address, which stays when a story moves to another section."""
    parts = [
        part for part in re.split("[/?&]", address_key(url or "")) if part and not part.startswith("index.")
    ]
    return bool(parts) and parts[-1] in re.split("[/?&]", link)
