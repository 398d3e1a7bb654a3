"""Stories whose fields are HTML fragments, as feeds and exports have them."""

from dataclasses import replace

import polars as pl
from lxml import etree, html

from masthead.crawl.media import MEDIA_TAGS, count_media
from masthead.crawl.story import Story, squeezed
from masthead.text.markup import bold_text, plain_text


def without_markup(stories: list[Story]) -> list[Story]:
    """The stories with `title`, `lead` and `text` as plain text, and `bold`, `images` and `videos` set."""
    titles, leads, texts = (
        pl.Series([getattr(story, name) for story in stories], dtype=pl.String)
        for name in ("title", "lead", "text")
    )
    plain = (plain_text(column, "html") for column in (titles, leads, texts))
    result = []
    for story, title, lead, text, bold in zip(stories, *plain, bold_text(texts, "html"), strict=True):
        images, videos = _media(story.text) if story.text else (None, None)
        result.append(
            replace(
                story,
                title=squeezed(title) or None,
                lead=squeezed(lead) or None,
                text="\n".join(filter(None, map(squeezed, (text or "").splitlines()))) or None,
                bold=bold or None,
                images=images,
                videos=videos,
            )
        )
    return result


def _media(fragment: str) -> tuple[int, int]:
    tree = etree.fromstring(fragment.encode(), html.HTMLParser(encoding="utf-8"))
    return (0, 0) if tree is None else count_media(tree.iter(*MEDIA_TAGS))
