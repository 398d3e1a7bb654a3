"""Counting the pictures and videos among a story's elements."""

import re
from collections.abc import Iterable

from lxml.html import HtmlElement

MEDIA_TAGS = ("img", "amp-img", "video", "amp-video", "amp-youtube", "iframe", "embed")

_PLAYER = re.compile(r"video|player|youtu|vimeo|dailymotion|tiktok|twitch", re.IGNORECASE)
_ORNAMENT = re.compile(r"avatar|author|emoji|smiley|icon|logo|pixel|spacer|share|\.svg\b", re.IGNORECASE)
_SMALLEST_SIDE = 80


def count_media(elements: Iterable[HtmlElement]) -> tuple[int, int]:
    """Images and videos, each once, without icons, portraits and tracking pixels."""
    images: set[object] = set()
    videos: set[object] = set()
    for element in elements:
        source = element.get("data-src") or element.get("data-lazy-src") or element.get("src") or ""
        # Inline data is a placeholder that many lazily loaded images share.
        source = "" if source.startswith("data:") else source
        if element.tag in ("img", "amp-img"):
            if not (_is_small(element) or _ORNAMENT.search(f"{element.get('class')} {source[-40:]}")):
                images.add(next(element.iterancestors("picture"), source or element))
        elif element.tag not in ("iframe", "embed") or _PLAYER.search(f"{source} {element.get('class')}"):
            videos.add(source or element)
    return len(images), len(videos)


def _is_small(image: HtmlElement) -> bool:
    sides = (re.fullmatch(r"(\d{1,4})(?:px)?", image.get(name, "")) for name in ("width", "height"))
    return any(side and 0 < int(side[1]) < _SMALLEST_SIDE for side in sides)
