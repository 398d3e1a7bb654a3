"""What a page declares about itself, in JSON-LD, meta tags and microdata."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from lxml.html import HtmlElement

from masthead.crawl.extractor import strip_site_suffix
from masthead.crawl.story import Story, host_of, is_front_page, is_web, joined_names, squeezed
from masthead.crawl.times import first_time

_ARTICLE = re.compile("Article|Posting|Report|Review|Recipe")
_TIME_NAMES = (
    "article:published_time og:article:published_time datepublished pubdate publishdate publish-date "
    "parsely-pub-date sailthru.date dcterms.issued dc.date.issued dc.date date"
)
_LEAST_SHARE_OF_TITLE = 0.4
_QUOTES = str.maketrans("‘’“”", "''\"\"")

Node = dict[str, Any]


def read_declared(tree: HtmlElement, origin: str, address: str | None) -> Story:
    """`address` is where the page came from in the end, if it came from the web."""
    meta: dict[str, str] = {}
    for tag in tree.iter("meta"):
        if content := _text(tag.get("content")):
            for name in filter(None, map(tag.get, ("property", "name", "itemprop"))):
                meta.setdefault(name.lower(), content)
    nodes = list(_linked_data(tree))
    article = next((node for node in nodes if _ARTICLE.search(str(node.get("@type")))), {})
    by_id = {str(node["@id"]): node for node in nodes if "@id" in node}
    url = _canonical(tree, meta, address)
    marked = tree.xpath("//time[@itemprop='datePublished' or @pubdate]/@datetime")
    titles = [meta.get("og:title"), _text(article.get("headline"))]
    return Story(
        origin,
        url,
        title=_title(tree, titles, meta.get("og:site_name"), host_of(url)),
        lead=meta.get("og:description") or meta.get("description") or _text(article.get("description")),
        time=first_time(
            _text(article.get("datePublished")), *map(meta.get, _TIME_NAMES.split()), *marked[:1]
        ),
        section=meta.get("article:section") or _text(article.get("articleSection")) or meta.get("section"),
        authors=_authors(article.get("author"), by_id) or _authors(meta.get("author"), by_id),
        outlet=host_of(url) or meta.get("og:site_name"),
        comments=_comments(article),
    )


def _linked_data(tree: HtmlElement) -> Iterator[Node]:
    """The page's own things, and not those that they list, such as related stories."""
    for script in tree.iterfind(".//script[@type='application/ld+json']"):
        source = re.sub(
            r"^[^\[{]+|(?://|/\*)?\s?\]\]>\W{0,9}$", "", (script.text or "").replace("<![CDATA[", "")
        )
        try:
            data, _ = json.JSONDecoder(strict=False).raw_decode(source)
        except (ValueError, RecursionError):
            continue
        for node in _nodes(data):
            yield from (node, *_nodes(node.get("@graph")), *_nodes(node.get("mainEntity")))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _nodes(value: Any) -> list[Node]:
    return [node for node in _listed(value) if isinstance(node, dict)]


def _text(value: Any) -> str | None:
    first = next((each for each in _listed(value) if isinstance(each, str)), "")
    # JSON can spell half of a surrogate pair, which no file can hold.
    return squeezed(html.unescape(first)).encode(errors="ignore").decode() or None


def _canonical(tree: HtmlElement, meta: dict[str, str], address: str | None) -> str | None:
    for link in filter(None, [*tree.xpath("//link[@rel='canonical']/@href")[:1], meta.get("og:url")]):
        try:
            url: str = urljoin(address or "", link.strip()).partition("#")[0]
        except ValueError:
            continue
        # Some sites give every page their front page's address, which would make all stories one.
        if is_web(url) and not is_front_page(url):
            return url
    return address


def _title(tree: HtmlElement, declared: list[str | None], site: str | None, host: str | None) -> str | None:
    """The headline that readers see, where the declared title bears it out: it is free of the site's name."""
    headlines = [text for heading in tree.iter("h1") if (text := squeezed(heading.text_content())) != site]
    window = _text(tree.findtext(".//title")) or ""
    title = next(filter(None, declared), window)
    for part in filter(None, [*headlines, *declared[1:]]):
        if _straight(part) in _straight(title) and _LEAST_SHARE_OF_TITLE * len(title) <= len(part):
            return part
    title = strip_site_suffix(title, site, host)
    if any(declared):
        return title
    # Either of `<title>` and `<h1>` may be only the site's name, which is shorter than a headline.
    return max([*list(filter(None, headlines))[:1], *re.split(r" [|–—·-] ", title)], key=len) or None


def _straight(title: str) -> str:
    return title.translate(_QUOTES)


def _authors(value: Any, by_id: dict[str, Node]) -> str | None:
    people = [by_id.get(str(each.get("@id")), {}) | each for each in _nodes(value)]
    names = [*_listed(value), *(name for person in people for name in _listed(person.get("name")))]
    return joined_names([name for name in map(_text, names) if name and not is_web(name)])


def _comments(article: Node) -> int | None:
    counters = _nodes(article.get("interactionStatistic"))
    counts = [
        article.get("commentCount"),
        *(
            each.get("userInteractionCount")
            for each in counters
            if "Comment" in str(each.get("interactionType"))
        ),
    ]
    return next((int(count) for count in map(str, counts) if re.fullmatch(r"\d{1,9}", count)), None)
