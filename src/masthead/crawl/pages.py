"""From an article's page to a story."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import urljoin

from lxml.html import HtmlElement

from masthead.crawl.body import read_body
from masthead.crawl.counters import shown_comments
from masthead.crawl.declared import read_declared
from masthead.crawl.documents import MOST_PAGE_BYTES, kind_of, read_text, too_large
from masthead.crawl.extractor import extract_metadata, load_html
from masthead.crawl.selecting import Selection
from masthead.crawl.story import COLUMNS, Story, host_of, joined_names, squeezed
from masthead.crawl.times import at_clock_of, first_time
from masthead.errors import MastheadError

_MOST_TAGS = 200_000
_CLOCK_LINES = (
    "//body//text()[contains(., $year) and contains(., ':') and string-length(normalize-space()) < 60]"
)


def read_page_file(path: str, selection: Selection) -> Story:
    return read_page(read_text(Path(path), MOST_PAGE_BYTES), Story(path), None, selection)


def read_page(source: str, listed: Story, address: str | None, selection: Selection) -> Story:
    """What the page declares, else what its feed or sitemap `listed`, else what can be guessed from it."""
    tree = _parsed(source)
    story = _filled(read_declared(tree, listed.origin, address), listed)
    story = replace(story, title=listed.title or story.title)  # a feed's never has the site's name on it
    if not (story.time and story.authors):
        story = _filled(story, _guessed(tree, story))
    if story.comments is None:
        story = replace(story, comments=shown_comments(tree, story.url))
    story = replace(story, time=_with_clock(story.time, tree), selected=selection.read(source))
    body = read_body(tree, story.title, story.url)
    # A page behind a paywall or a script has less of the story than a feed that carries it whole.
    if 2 * len(body.text or "") > len(listed.text or ""):
        story = replace(story, **asdict(body))
    row = story.row()
    if not (row["text"] or (row["title"] and row["time"])):
        raise MastheadError("no article was found in it")
    return story


def advertised_feed(source: str, address: str) -> list[str]:
    """The first feed that a page names, if any: later ones are usually of comments or of one section."""
    links = _parsed(source).xpath("//link[contains(@type, 'rss+xml') or contains(@type, 'atom+xml')]/@href")
    return [urljoin(address, link.strip()) for link in links[:1]]


def _parsed(source: str) -> HtmlElement:
    if (kind := kind_of(source)) != "page":
        raise MastheadError(f"it is a {kind}, not a page")
    if len(source) > MOST_PAGE_BYTES:  # an address that might have been a sitemap had a higher limit
        raise too_large(MOST_PAGE_BYTES)
    if source.count("<") > _MOST_TAGS:
        raise MastheadError(f"it has more than the limit of {_MOST_TAGS:,} tags")
    # trafilatura refuses a short document that does not say it is HTML.
    tree = load_html(source if re.search(r"(?i)<html", source) else f"<html>{source}</html>")
    if tree is None:
        raise MastheadError("it is not HTML")
    return tree


def _filled(story: Story, other: Story) -> Story:
    return replace(story, **{name: getattr(other, name) for name in COLUMNS if getattr(story, name) is None})


def _guessed(tree: HtmlElement, story: Story) -> Story:
    """trafilatura's search of the whole page. It takes half as long as the body, so it runs only for gaps."""
    found = extract_metadata(tree, story.url, {"extensive_search": False}, extensive=False)
    return Story(
        story.origin,
        time=first_time(found.date),
        section=squeezed(next(iter(found.categories or []), None)) or None,
        authors=joined_names((found.author or "").split(";")),
        outlet=host_of(found.url) or found.sitename,
    )


def _with_clock(time: str | None, tree: HtmlElement) -> str | None:
    """A bare date gets the hour that the page shows for that day."""
    if time is None or "T" in time:
        return time
    stamps = tree.xpath("//time[starts-with(@datetime, $day)]/@datetime", day=time)
    shown = (at_clock_of(time, squeezed(line)) for line in tree.xpath(_CLOCK_LINES, year=time[:4]))
    return first_time(*[stamp for stamp in stamps if ":" in stamp][:1]) or next(filter(None, shown), time)
