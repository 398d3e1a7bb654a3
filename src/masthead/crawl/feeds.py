"""RSS and Atom."""

import html
import io
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

import feedparser

from masthead.crawl.documents import safe_xml
from masthead.crawl.fragments import without_markup
from masthead.crawl.story import Story, host_of, is_web, joined_names, squeezed
from masthead.crawl.times import first_time
from masthead.errors import MastheadError

_LONGEST_LEAD = 600
_LONE_LINK = re.compile(r"\s*<a\s[^<>]*>[^<]*</a>\s*")


def read_feed(text: str, origin: str, address: str | None) -> list[Story]:
    """A story for each entry, with what the feed alone says. Relative links start at `address`."""
    # A stream, since feedparser opens bytes that spell a path. Its sanitiser would drop embedded videos.
    feed = feedparser.parse(
        io.BytesIO(safe_xml(text)),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if feed.bozo and not feed.entries:
        raise MastheadError(f"it is a damaged feed ({feed.bozo_exception})")
    own = (link.get("href") for link in feed.feed.get("links", []) if link.get("rel") == "self")
    base = address or next(own, None) or feed.feed.get("link") or ""
    # An Atom entry without authors has its feed's.
    inherited = feed.feed if (feed.get("version") or "").startswith("atom") else {}
    stories = [_story(entry, inherited, origin, base) for entry in feed.entries]
    return without_markup(_told_apart(stories, [entry.get("id") for entry in feed.entries]))


def _story(entry: Any, inherited: Any, origin: str, base: str) -> Story:
    url = _link(entry, base)
    content = max(map(_as_html, entry.get("content", [])), key=len, default="")
    summary = _as_html(entry.get("summary_detail"))
    if _LONE_LINK.fullmatch(summary) or summary == content:
        summary = ""
    # RSS has one field for a summary and for a whole story.
    if not content and len(re.sub("<[^<>]*>", "", summary)) > _LONGEST_LEAD:
        summary, content = "", summary
    sections = (squeezed(tag.get("label") or tag.get("term")) for tag in entry.get("tags", []))
    names = [author.get("name") or "" for author in entry.get("authors") or inherited.get("authors", [])]
    return Story(
        origin,
        url,
        title=_as_html(entry.get("title_detail")),
        lead=summary,
        text=content,
        time=first_time(*(dict.get(entry, name) for name in ("published", "created", "updated"))),
        section=html.unescape(next(filter(None, sections), "")) or None,
        authors=joined_names(list(map(html.unescape, names))),
        outlet=host_of(url) or host_of(base),
        comments=_comments(entry),
    )


def _link(entry: Any, base: str) -> str | None:
    link = (entry.get("feedburner_origlink") or entry.get("link") or "").strip()
    try:
        return urljoin(base, link) if link else entry.get("id") or None
    except ValueError:
        return link


def _as_html(detail: Any) -> str:
    value: str = (detail or {}).get("value") or ""
    if value and detail.get("type") == "text/plain":
        # Feeds often escape an entity twice, and call the result plain.
        return html.escape(html.unescape(value), quote=False)
    return value


def _comments(entry: Any) -> int | None:
    replies = (link.get("thr:count") or link.get("count") for link in entry.get("links", []))
    counts = [entry.get("slash_comments"), entry.get("thr_total"), *replies]
    return next((int(count) for count in counts if re.fullmatch(r"\s*\d{1,9}\s*", str(count))), None)


def _told_apart(stories: list[Story], ids: list[str | None]) -> list[Story]:
    """Links lose their fragments, unless entries share a page, as a live blog's or a podcast's do."""
    pages = [(story.url or "").partition("#")[0] for story in stories]
    entries = defaultdict(set)
    for page, story in zip(pages, stories, strict=True):
        entries[page].add(story.title or story.lead or story.text)
    result = []
    for page, story, name in zip(pages, stories, ids, strict=True):
        if is_web(page) and len(entries[page]) == 1:
            story = replace(story, url=page)
        elif is_web(page) and story.url == page:
            story = replace(story, url=f"{page}#{name or story.title}")
        result.append(story)
    return result
