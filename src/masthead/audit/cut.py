"""Texts that a feed, a paywall or a database field has cut short."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from masthead.audit.finding import Finding, quoted, suspects
from masthead.audit.subject import Subject
from masthead.notes import counted

_TAIL = 40
_ELLIPSIS = r"(?:…|\.\.\.)"
_TEASER = (
    rf"(?i)(?:\[\+\d+ chars\]|\[{_ELLIPSIS}\]|{_ELLIPSIS}\s*(?:展开)?全文c?"
    r"|[.…\[(\n]\s*(?:read more|continue reading|subscribe to (?:continue|read)[\w ]*))\W*\z"
)
_SENTENCE_END = r"""[\p{Sentence_Terminal}"'\p{Pe}\p{Pf}]\z"""
_SHORTEST_BODY = 200
"""Posts and headlines trail off as a matter of style."""
_SHORTEST_LIMIT = 60
_FEWEST_AT_LIMIT = 5
_PILE = 10
_NEAR = 10


def find(subject: Subject) -> Iterator[Finding]:
    for role in subject.text_roles:
        texts, column = subject.stories[role], subject.roles[role]
        lengths = texts.str.len_chars().fill_null(0)
        tails = texts.str.tail(_TAIL).str.strip_chars_end()
        reason = pl.when(False).then(pl.lit(None, pl.String))
        if role == "text":
            reason = reason.when(tails.str.contains(_TEASER)).then(pl.lit("ends like a teaser"))
        trails_off = tails.str.contains(rf"{_ELLIPSIS}\z")
        unfinished = trails_off | ~tails.str.contains(_SENTENCE_END)
        # A lead is often an excerpt by design.
        if role != "lead" and (limit := _limit(lengths, unfinished & pl.Series(subject.copies.kept))):
            at_limit = lengths.is_between(limit - 1, limit) & unfinished
            reason = reason.when(at_limit).then(pl.lit(f"stops at {limit:,} characters, as many others do"))
        if role == "text" and ("title" in subject.stories or np.median(lengths) >= _SHORTEST_BODY):
            short = lengths <= np.median(lengths) if trails_off.sum() < len(texts) / 5 else True
            reason = reason.when(trails_off & short).then(pl.lit("ends in an ellipsis"))
        reasons = pl.DataFrame({"row": np.arange(len(texts))}).with_columns(detail=reason).drop_nulls()
        if len(reasons):
            commonest = reasons["detail"].mode().min()
            yield Finding(
                "cut",
                "warning" if 100 * len(reasons) >= len(texts) else "note",
                f"{counted(len(reasons), 'text')} in {quoted(column)} may be cut off. "
                f"The usual sign: it {commonest!s}.",
                "Export or collect the whole texts, or give the model texts that are cut the same way.",
                column,
                suspects(*reasons.sort(pl.col("detail").str.ends_with("ellipsis"), "row")),
            )


def _limit(lengths: pl.Series, unfinished: pl.Series) -> int | None:
    """A length at which far more texts break off than have any length near it."""
    broken = np.bincount(lengths.filter(unfinished).to_numpy(), minlength=_SHORTEST_LIMIT + 1)
    length = _SHORTEST_LIMIT + int(broken[_SHORTEST_LIMIT:].argmax())
    # A text that was cut after a space has since lost it.
    around = lengths.is_between(length - _NEAR, length + _NEAR) & ~lengths.is_between(length - 1, length)
    whole = (lengths == length).sum() - broken[length]
    piled = broken[length] >= max(_FEWEST_AT_LIMIT, _PILE * around.sum() / _NEAR, whole)
    return length if piled else None
