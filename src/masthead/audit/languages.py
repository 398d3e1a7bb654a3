"""Which languages the texts are in."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from masthead.audit.finding import Finding, some_of
from masthead.audit.subject import Subject
from masthead.text.language import UNKNOWN, detect_language

_SAMPLE = 200
_OPENING = 400
_LEAST_SHARE = 0.05
_FEWEST = 3


def shares(subject: Subject) -> dict[str, float]:
    """Each language's share of a sample, commonest first."""
    texts = subject.texts.gather(subject.sample(subject.texts.is_not_null(), _SAMPLE)).str.head(_OPENING)
    if texts.is_empty():
        return {}
    main = detect_language(texts)
    votes = Counter(_language(text, main) for text in texts)
    others = {
        code: count for code, count in votes.items() if count >= max(_FEWEST, _LEAST_SHARE * len(texts))
    }
    counts = Counter(others | {main: len(texts) - sum(others.values()) + others.get(main, 0)})
    return {code: count / len(texts) for code, count in counts.most_common() if count and code != UNKNOWN}


def _language(text: str, main: str) -> str:
    """A short text is easily mistaken, so it is in another language only if both its halves are."""
    code = detect_language(pl.Series([text]))
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    agreed = code != main and all(detect_language(pl.Series([half])) == code for half in halves)
    return code if agreed else main


def find(languages: dict[str, float]) -> Iterator[Finding]:
    if len(languages) > 1:
        mix = some_of(f"{code} (about {share:.0%})" for code, share in languages.items())
        yield Finding(
            "language",
            "note",
            f"The texts are in several languages: {mix}.",
            "One model can learn them all, but little carries over: give each language enough rows.",
        )
