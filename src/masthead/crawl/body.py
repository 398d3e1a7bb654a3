"""A page's article: its text, its bold passages, and how many images and videos it has."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from lxml import etree
from lxml.html import HtmlElement

from masthead.crawl.counters import is_elsewhere
from masthead.crawl.extractor import Document, bare_extraction
from masthead.crawl.media import MEDIA_TAGS, count_media
from masthead.crawl.story import squeezed

_CONVINCING_LENGTH = 1000
_BLOCKS_ABOVE_HEADLINE = 4
_SHARE_IN_CONTAINER = 0.9
_MOST_SEARCHES = 2000  # each runs through the whole text
_NEVER_PROSE = ("script", "style", "svg", "link", "meta", "nav", "select")
_FURNITURE = ("head", "aside", "footer", "button", "noscript", "iframe", "picture", "video", "input", "label")
_WRAPPERS = ("body", "div", "header", "main", "section", "article", "form")
_PROSE = etree.XPath("//body//text()[string-length(normalize-space()) > 24][not(ancestor::a)]")
_READERS_COMMENTS = "//@itemprop[. = 'comment']/.. | //@itemtype[contains(., 'schema.org/Comment')]/.."


@dataclass(frozen=True)
class Body:
    text: str | None = None
    bold: str | None = None
    images: int | None = None
    videos: int | None = None


def read_body(tree: HtmlElement, title: str | None, url: str | None) -> Body:
    """Prunes the tree, so read everything else first."""
    # trafilatura copies and searches the tree many times over, so what it would drop goes first.
    etree.strip_elements(tree, *_NEVER_PROSE, with_tail=False)
    for comment in tree.xpath(_READERS_COMMENTS):
        if comment.getparent() is not None:
            comment.drop_tree()
    document = _extracted(tree)
    text = "\n".join(_blocks(document, title)) if document else ""
    if not text:
        return Body()
    words = squeezed(text)
    container = _container(tree, words)
    passages = (
        squeezed(element.text_content())
        for element in islice(container.iter("b", "strong"), _MOST_SEARCHES)
        if next(element.iterancestors("b", "strong"), None) is None
    )
    bold = "\n".join(passage for passage in passages if passage and passage in words)
    media = [element for element in _media(tree, container, title) if not is_elsewhere(element, url)]
    return Body(text, bold or None, *count_media(media))


def _extracted(tree: HtmlElement) -> Document | None:
    """The main extractor alone is twice as fast, so its rivals run only where it finds little."""
    document = _attempt(_without_furniture(tree), fast=True, favor_precision=True)
    if document and len(document.text or "") >= _CONVINCING_LENGTH:
        return document
    return _attempt(tree, favor_precision=True) or _attempt(tree)


def _attempt(tree: HtmlElement, **settings: Any) -> Document | None:
    document = bare_extraction(tree, include_comments=False, **settings)
    return document if isinstance(document, Document) and document.text else None


def _without_furniture(tree: HtmlElement) -> HtmlElement:
    """A copy without the menus and widgets around the article, which trafilatura is slow to discard."""
    tree = copy(tree)
    etree.strip_elements(tree, *_FURNITURE, with_tail=False)
    held = _held(_PROSE(tree))
    outer = tree
    # Down the branch with most of the prose, but never into the element that holds the paragraphs.
    while (inner := max(outer, key=held.__getitem__, default=None)) is not None:
        if 2 * held[inner] <= held[tree] or inner.tag not in _WRAPPERS or outer.tag == "article":
            break
        for sibling in list(outer):
            if not held[sibling] and sibling.tag in _WRAPPERS and sibling.find(".//h1") is None:
                sibling.drop_tree()
        outer = inner
    return tree


def _held(pieces: Iterable[Any]) -> Counter[HtmlElement]:
    """How many characters of these text nodes each element holds."""
    held: Counter[HtmlElement] = Counter()
    for piece in pieces:
        held[piece.getparent().getparent() if piece.is_tail else piece.getparent()] += len(piece)
    for element, length in list(held.items()):
        for ancestor in element.iterancestors():
            held[ancestor] += length
    return held


def _blocks(document: Document, title: str | None) -> list[str]:
    """The lines of text, without the headline, what stands above it, and headings with nothing under them."""
    lines = [line for line in map(squeezed, (document.text or "").splitlines()) if line]
    headings = {_unspaced("".join(head.itertext())): head.get("rend") for head in document.body.iter("head")}
    headline = _unspaced(title or "")
    for place, line in enumerate(map(_unspaced, lines[:_BLOCKS_ABOVE_HEADLINE])):
        is_headline = line == headline or (line in headings and bool(headline) and headline in line)
        if is_headline or (place == 0 and headings.get(line) == "h1"):
            # Unless most of the text stands above it: then it is a title that is repeated below.
            if 2 * sum(map(len, lines[:place])) <= sum(map(len, lines[place + 1 :])):
                lines = lines[place + 1 :]
            break
    while lines and _unspaced(lines[-1]) in headings:
        lines.pop()
    return lines


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _container(tree: HtmlElement, words: str) -> HtmlElement:
    """The innermost element that holds nearly all of the article's text."""
    pieces = _PROSE(tree)
    sample = pieces[:: len(pieces) // _MOST_SEARCHES + 1]
    held = _held(piece for piece in sample if squeezed(piece)[:16] in words)
    enough = _SHARE_IN_CONTAINER * held[tree]
    holders = [element for element, length in held.items() if length >= enough and element.tag != "p"]
    return max(holders, key=lambda element: sum(1 for _ in element.iterancestors()), default=tree)


def _media(tree: HtmlElement, container: HtmlElement, title: str | None) -> list[HtmlElement]:
    """Those in the container, and those between the headline and it, where the lead picture stands."""
    above = list(takewhile(lambda each: each is not container, tree.iter("h1", container.tag, *MEDIA_TAGS)))
    headlines = [
        place
        for place, element in enumerate(above)
        if element.tag == "h1" and _unspaced(title or "")[:12] in _unspaced(element.text_content())
    ]
    leading = above[headlines[-1] :] if headlines else []
    return [element for element in leading if element.tag in MEDIA_TAGS] + list(container.iter(*MEDIA_TAGS))
