"""A WordPress export (WXR): its published posts, with their approved comments counted."""

import html
import io
import re
from datetime import datetime, timedelta, timezone

from lxml import etree

from masthead import notes
from masthead.crawl.documents import safe_xml
from masthead.crawl.fragments import without_markup
from masthead.crawl.story import Story, host_of, joined_names, squeezed
from masthead.crawl.times import first_time

_PUBLIC_POST = ["post", "publish", ""]
_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
_WRAPPER = re.compile(r"\[/?(?:(?:wp_)?caption|audio|playlist|embed)\b[^\[\]]*\]")
_VIDEO = re.compile(
    r"\[(?:video|wpvideo|youtube|vimeo)\b[^\[\]]*\]|\[/video\]"
    r"|^[ \t]*https?://\S*(?:youtu\.?be|vimeo|wordpress\.tv)\S*[ \t]*$",
    re.MULTILINE,
)
_GALLERY = re.compile(r"\[gallery\b[^\[\]]*\]")


def read_export(text: str, origin: str) -> list[Story]:
    """Drafts, private and password-protected posts, pages and attachments are left out."""
    elements = etree.iterparse(
        io.BytesIO(safe_xml(text)),
        tag=("item", "{*}author"),
        recover=True,
        huge_tree=True,
        resolve_entities=False,
        no_network=True,
    )
    names: dict[str, str] = {}
    stories, others = [], 0
    for _, element in elements:
        if element.tag != "item":
            names[_field(element, "author_login")] = _field(element, "author_display_name")
        elif [_field(element, name) for name in ("post_type", "status", "post_password")] == _PUBLIC_POST:
            stories.append(_story(element, origin, names))
        else:
            others += 1
        element.clear()
    if faults := elements.error_log.filter_from_fatals():
        notes.warn(f"{origin} is damaged at line {faults[0].line:,}, so posts may be missing or cut short.")
    if others:
        notes.tell(f"Left out {notes.counted(others, 'item')} of {origin}: only public posts are stories.")
    return without_markup(stories)


def _field(element: etree._Element, name: str) -> str:
    """By its local name, as the namespace changes with the export's version."""
    return squeezed(element.findtext(f"{{*}}{name}"))


def _story(item: etree._Element, origin: str, names: dict[str, str]) -> Story:
    url = _field(item, "link") or _field(item, "guid") or None
    login = _field(item, "creator")
    comments = [
        comment
        for comment in item.iterfind("{*}comment")
        if _field(comment, "comment_approved") == "1" and _field(comment, "comment_type") in ("", "comment")
    ]
    return Story(
        origin,
        url,
        title=item.findtext("title"),
        lead=next((each.text for each in item.iterfind("{*}encoded") if each.tag != _CONTENT), None),
        text=_without_shortcodes(item.findtext(_CONTENT) or ""),
        time=_time(item),
        section=html.unescape(squeezed(item.findtext("category[@domain='category']"))) or None,
        authors=joined_names([html.unescape(names.get(login) or login)]),
        outlet=host_of(url),
        comments=len(comments),
    )


def _without_shortcodes(content: str) -> str:
    """WordPress's own shortcodes as the elements that they stand for."""
    content = _WRAPPER.sub("", content)
    content = _VIDEO.sub(lambda code: "" if code[0] == "[/video]" else "<video></video>", content)
    return _GALLERY.sub(lambda code: '<img alt="">' * (code[0].count(",") + 1), content)


def _time(item: etree._Element) -> str | None:
    """The export has the site's clock and UTC, and their difference is the offset."""
    try:
        local, utc = (datetime.fromisoformat(_field(item, name)) for name in ("post_date", "post_date_gmt"))
        offset = timedelta(minutes=round((local - utc).total_seconds() / 60))
        return local.replace(tzinfo=timezone(offset)).isoformat()
    except (ValueError, TypeError):
        return first_time(_field(item, "post_date"), _field(item, "pubDate"))
