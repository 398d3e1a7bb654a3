"""The page of rising and fading words."""

import os
from bisect import bisect_left
from pathlib import Path

from masthead.mining.words.finding import FADING, RISING, Findings, Word
from masthead.mining.words.timeline import moment
from masthead.notes import counted
from masthead.reports.page import write_page

_NAMED = 3
_FEW_TEXTS = 50


def write_report(path: str | os.PathLike[str], findings: Findings, archive_name: str) -> None:
    """Each word's bars are plain SVG: a page has hundreds, which a chart library would be slow to draw."""
    rising, fading = ([word for word in findings.words if word.trend == trend] for trend in (RISING, FADING))
    happened = f"{_summary(rising, 'rose')}, and {_summary(fading, 'faded')}"
    write_page(
        path,
        "words.html",
        kind="Words",
        title=f"What changed in {Path(archive_name).name}",
        verdict=f"Since {moment(findings.since)}, {happened}.",
        doubtful=min(findings.texts_before, findings.texts_since) < _FEW_TEXTS,
        findings=findings,
        rising=rising,
        fading=fading,
        first_recent=bisect_left(findings.steps, findings.since),
        heights=lambda word: _heights(word, findings),
        moment=moment,
    )


def _summary(words: list[Word], verb: str) -> str:
    named = ", ".join(f"“{word.word}”" for word in words[:_NAMED]) or "no word"
    others = f" and {counted(len(words) - _NAMED, 'other')}" if len(words) > _NAMED else ""
    return f"{named}{others} {verb}"


def _heights(word: Word, findings: Findings) -> list[float]:
    """The share of each step's texts that hold the word, against the largest such share.

    A step counts as having at least half the usual number of texts, or one stray text would tower over all.
    """
    least = sum(findings.step_texts) / len(findings.steps) / 2
    shares = [
        count / max(texts, least) for count, texts in zip(word.history, findings.step_texts, strict=True)
    ]
    return [share / max(shares) for share in shares]
