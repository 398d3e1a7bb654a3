"""`--select COLUMN=CSS`: columns that the user points at."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from masthead.crawl.counts import count_in
from masthead.crawl.story import COLUMNS, joined_names, squeezed
from masthead.crawl.times import iso_time
from masthead.errors import MastheadError

_RECORDED = ("origin", "collected")


@dataclass(frozen=True)
class Selector:
    column: str
    css: str
    attribute: str | None


@dataclass(frozen=True)
class Selection:
    selectors: tuple[Selector, ...] = ()
    date_format: str | None = None

    @classmethod
    def of(cls, select: Mapping[str, str], date_format: str | None) -> "Selection":
        return cls(tuple(_selector(column, css) for column, css in select.items()), date_format)

    def read(self, source: str) -> dict[str, str | int]:
        """A value for each column whose selector finds one in the page."""
        if not self.selectors:
            return {}
        page = LexborHTMLParser(source)
        values = {each.column: self._value(each, page.css(each.css)) for each in self.selectors}
        return {column: value for column, value in values.items() if value not in (None, "")}

    def _value(self, selector: Selector, nodes: list[LexborNode]) -> str | int | None:
        if not nodes:
            return None
        if selector.column in ("images", "videos"):
            return len(nodes)
        if selector.column == "text" and not selector.attribute:
            return _prose(nodes)
        texts = [text for node in nodes if (text := _shown(node, selector.attribute))]
        match selector.column:
            case "comments":
                return next((count for count in map(count_in, texts) if count is not None), None)
            case "time":
                return next(filter(None, (iso_time(text, self.date_format) for text in texts)), None)
            case "url" | "title" | "lead" | "section" | "outlet":
                return next(iter(texts), None)
            case "bold" | "text":
                return "\n".join(texts)
        return joined_names(texts)


def _selector(column: str, written: str) -> Selector:
    column = column.strip()
    column = column.lower() if column.lower() in COLUMNS else column
    if not column or column in _RECORDED:
        raise MastheadError(f"--select cannot set the column {column!r}. Write it like comments=.count.")
    suffix = re.search(r"@([\w:-]+)\s*$", written)
    css = written[: suffix.start()] if suffix else written
    try:
        LexborHTMLParser("<p>").css(css.strip() or "?")
    except SelectolaxError:
        raise MastheadError(f"--select {column}={written}: {css!r} is not a CSS selector.") from None
    return Selector(column, css, suffix[1].lower() if suffix else None)


def _shown(node: LexborNode, attribute: str | None) -> str:
    attributes = node.attributes
    if attribute:
        return squeezed(attributes.get(attribute))
    return squeezed(attributes.get("content") or attributes.get("datetime") or node.text())


def _prose(nodes: list[LexborNode]) -> str:
    import polars as pl

    from masthead.text.markup import plain_text

    blocks = "".join(f"<div>{squeezed(node.html)}</div>" for node in nodes)
    return str(plain_text(pl.Series([blocks]), "html")[0])
