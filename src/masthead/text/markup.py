"""HTML and Markdown: which one a column is in, its words, and its bold passages."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Literal

import polars as pl

from masthead.archive.cells import spread_sample

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from selectolax.lexbor import LexborHTMLParser

Markup = Literal["plain", "html", "markdown"]

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|form|"
    "h[1-6]|header|hr|html|img|li|main|nav|ol|option|p|pre|section|summary|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_UNSEEN = "script|style|noscript|template|iframe|svg"
_INLINE = (
    "a|abbr|audio|b|big|button|cite|code|col|del|em|embed|font|head|i|input|ins|kbd|label|link|mark|meta|object|"
    "picture|q|s|small|source|span|strike|strong|sub|sup|time|tt|u|video|wbr"
)
_NAME = r"[a-z][a-z0-9:-]*"
_ATTRIBUTES = r"""(?:[^<>"']|"[^"<]*"|'[^'<]*'|["'])*"""
_ENTITY = r"(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
# What plain text hardly ever has. `<AAPL>`, `<B>` and `a<b and c>d` are not among it.
_HTML_SIGN = (
    rf"(?i:</{_NAME}\s*>|<(?:br|hr)\s*/?>|<{_NAME}\s+[a-z-]+\s*=[^<>]*>|<!--|<!doctype)|<(?:p|li|div)>"
    r"|&(?:[a-zA-Z]{2,8}[0-9]{0,2}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
)
_STARRED = r"\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*"
_MARKDOWN_SIGN = (
    rf"(?m)(?:^|[^*0-9A-Za-z]){_STARRED}(?:[^*]|$)|(?:^|\s)__[^_\s][^_\n]*__(?:[\s.,]|$)"
    r"|\]\((?:https?://|mailto:|[./#]|[\w/-]+\.\w)[^)\n]*\)|^#{1,6} +[^#\s][^#\n]*$|^```|^\[[^\]\n]+\]: +\S+/"
)
_ANY_MARKDOWN = r"(?m)[*_`\\]|\][(:]|~~|<[a-z]+:|^ *(?:[#>+=|-]|[0-9]+[.)] )"
_SUSPECT = re.compile(
    rf"<(?![!?]|/{_NAME}\s*>|(?:{_BLOCKS}|{_INLINE})\s*/?>|{_NAME}\s[^<>=]*=[^<>]*>)(?=({_NAME})?)", re.I
)
_BOLD_SIGN = r"(?i)<(?:b|strong)[\s>]|\*\*|__"
_SAMPLE_ROWS = 500
_SAMPLE_CHARACTERS = 4000
_LEAST_SHARE = 0.02

_BREAK = "\u2029"  # the paragraph separator marks block boundaries, since HTML's own line breaks are spaces
_MOST_TAGS_NESTED = 2000


def detect_markup(column: pl.Series) -> Markup:
    """Decide from a sample of the rows what the whole column is written in."""
    sample = _texts(spread_sample(column, _SAMPLE_ROWS)).str.head(_SAMPLE_CHARACTERS)
    html, markdown = (sample.str.contains(sign).sum() for sign in (_HTML_SIGN, _MARKDOWN_SIGN))
    least = max(_LEAST_SHARE * len(sample), 1)
    # Markdown may hold HTML, so it wins even with fewer rows.
    if markdown >= max(least, html / 3):
        return "markdown"
    return "html" if html >= least else "plain"


def plain_text(column: pl.Series, markup: Markup) -> pl.Series:
    """The words that a reader sees, with a line break between blocks. Rows without markup are unchanged."""
    texts = _texts(column)
    if markup == "plain":
        return texts
    sign = _HTML_SIGN if markup == "html" else f"{_HTML_SIGN}|{_ANY_MARKDOWN}"
    return _read_rows(texts.clone(), texts, sign, markup, lambda page: page.text())


def bold_text(column: pl.Series, markup: Markup) -> pl.Series:
    """Each row's bold passages, a line each: empty if it has none, null if the row is."""
    texts = _texts(column)
    empty = texts.str.head(0)
    return empty if markup == "plain" else _read_rows(empty, texts, _BOLD_SIGN, markup, _bold_passages)


def _texts(column: pl.Series) -> pl.Series:
    """One text a row: a list of paragraphs is joined."""
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String)).list.join("\n\n")
    return column.cast(pl.String)


def _read_rows(
    result: pl.Series, texts: pl.Series, sign: str, markup: Markup, read: Callable[["LexborHTMLParser"], str]
) -> pl.Series:
    """Fill in `result` for the rows that show `sign`; no other row is parsed."""
    rows = texts.str.contains(sign).arg_true()
    if rows.is_empty():
        return result
    from selectolax.lexbor import LexborHTMLParser

    sources = texts.gather(rows)
    if markup == "markdown":
        sources = _rendered(sources)
    else:
        # Blog engines store paragraphs as blank lines, and a row with no tags keeps all its lines.
        sources = sources.str.replace_all(r"\n\r?\n", f"\n{_BREAK}")
        sources = sources.zip_with(
            sources.str.contains("</|<[a-z]"), sources.str.replace_all("\n", _BREAK, literal=True)
        )
    seen = []
    for html in _prepared(sources):
        page = LexborHTMLParser(html)
        page.strip_tags(_UNSEEN.split("|"))
        seen.append(read(page))
    spaced = pl.Series(seen).str.replace_all(rf"[\s--{_BREAK}]{{2,}}|[\s--[ {_BREAK}]]", " ")
    return result.scatter(rows, spaced.str.replace_all(rf" ?{_BREAK}\s*", "\n").str.strip_chars())


def _rendered(sources: pl.Series) -> pl.Series:
    """Markdown as HTML."""
    # Bare addresses go, and so does nesting past the depth at which the parser drops the words too.
    too_deep = r"^(?:[ \t]*(?:>|[-+*] |[0-9]+[.)] )){15,}|^(?: {4}|\t){12,}"
    sources = sources.str.replace_all(rf"(?m)<(?:https?|mailto):[^\s<>]*>|{too_deep}", "")
    # CommonMark wants a space beside bold that ends in punctuation, and these scripts have none.
    unspaced = sources.str.contains(r"[\p{Han}\p{Hiragana}\p{Hangul}]")
    sources = sources.str.replace_all(_STARRED, "<b>$1</b>").zip_with(unspaced, sources)
    return pl.Series([_markdown().render(source) for source in sources])


def _escaped(source: str) -> str:
    """Keep `&copy=2`, `x<y` and `<AAPL>` as text: an unfamiliar bare tag counts only if it is closed."""
    closed = set(re.findall(rf"</({_NAME})\s*>", source.lower())) if _SUSPECT.search(source) else set()
    source = re.sub(f"&(?!{_ENTITY})", "&amp;", source)
    return _SUSPECT.sub(lambda tag: "<" if (tag[1] or "").lower() in closed else "&lt;", source)


def _prepared(sources: pl.Series) -> pl.Series:
    """HTML in which stray `<` and `&` are escaped, block boundaries are marked and nesting is bounded."""
    html = pl.Series([_escaped(source) for source in sources])
    # Feeds often leave an iframe open, which would swallow the rest of the text.
    html = html.str.replace_all(rf"(?i)<!\[CDATA\[|\]\]>|<iframe\s{_ATTRIBUTES}>(?:[^<]*</iframe>)?", "")
    html = html.str.replace_all(rf"(?i)</?(?:{_BLOCKS})(?:[\s/]{_ATTRIBUTES})?>", f"{_BREAK}$0")
    # The parser's time grows with the square of the depth, so a crowded row keeps only the tags that matter.
    crowded = (html.str.count_matches("<", literal=True) > _MOST_TAGS_NESTED).arg_true()
    if crowded.is_empty():
        return html
    kept = html.gather(crowded).str.replace_all(rf"(?i)<(/?)(?:b|strong)(?:\s{_ATTRIBUTES})?>", "<${1}b>")
    kept = kept.str.replace_all(
        rf"(?i)(</?(?:b|script|style)(?:\s{_ATTRIBUTES})?>)|</?{_NAME}(?:[\s/]{_ATTRIBUTES})?>", "$1"
    )
    return html.scatter(crowded, kept)


def _bold_passages(page: "LexborHTMLParser") -> str:
    nodes = page.css("b, strong")
    passages = []
    at = 0
    while at < len(nodes):
        passages.append(nodes[at].text())
        at += len(nodes[at].css("b, strong"))  # itself, and the bold within it that was just read
    return _BREAK.join(passages)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
