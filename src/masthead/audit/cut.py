"""Texts that a feed, a paywall or a database field has cut short."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from masthead.audit.finding import Finding, level_of, quoted, suspects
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
_FEWEST_TRAILING = 0.01
_PILE = 10
_NEAR = 10


def find(subject: Subject) -> Iterator[Finding]:
    for role in subject.text_roles:
        column, cut = subject.roles[role], _cut_rows(subject, role)
        if len(cut):
            ending = cut["tail"].str.replace_all(r"\s+", " ")
            yield Finding(
                "cut",
                level_of(len(cut), len(subject.stories)),
                f"Found {counted(len(cut), 'text')} in {quoted(column)} that may be cut off.",
                "Export or collect the whole texts. Failing that, predict on texts that are cut alike.",
                column,
                suspects(cut["row"], cut["sign"] + ": '…" + ending + "'"),
            )


def _cut_rows(subject: Subject, role: str) -> pl.DataFrame:
    """`row, sign, tail`, the surest sign first."""
    texts = subject.stories[role].str.strip_chars_end()
    lengths, tails = texts.str.len_chars().fill_null(0), texts.str.tail(_TAIL).fill_null("")
    trails_off = tails.str.contains(rf"{_ELLIPSIS}\z")
    unfinished = trails_off | ~tails.str.contains(_SENTENCE_END)
    signs = {}
    if role == "text":
        signs["ends like a teaser"] = tails.str.contains(_TEASER)
    # A lead is often an excerpt by design.
    if role != "lead" and (limit := _limit(lengths, unfinished & pl.Series(subject.copies.kept))):
        at_limit = lengths.is_between(limit - 1, limit) & unfinished
        signs[f"stops at {limit:,} characters, as many others do"] = at_limit
    if role == "text" and ("title" in subject.stories or np.median(lengths) >= _SHORTEST_BODY):
        # A writer's own ellipsis is rare, and as likely in a long text as in a short one.
        short = trails_off & (lengths <= np.median(lengths))
        if trails_off.sum() >= len(texts) / 5:
            signs["ends in an ellipsis"] = trails_off
        elif short.sum() >= max(_FEWEST_TRAILING * len(texts), 0.9 * int(trails_off.sum())):
            signs["ends in an ellipsis"] = short
    none = pl.DataFrame(schema={"row": pl.get_index_type(), "sign": pl.String})
    found = (pl.select(row=rows.arg_true(), sign=pl.lit(sign)) for sign, rows in signs.items())
    cut = pl.concat([none, *found]).unique("row", keep="first", maintain_order=True)
    return cut.with_columns(tail=tails.gather(cut["row"]))


def _limit(lengths: pl.Series, unfinished: pl.Series) -> int | None:
    """A length at which far more texts break off than have any length near it."""
    broken = np.bincount(lengths.filter(unfinished).to_numpy(), minlength=_SHORTEST_LIMIT + 1)
    length = _SHORTEST_LIMIT + int(broken[_SHORTEST_LIMIT:].argmax())
    # A text that was cut after a space has since lost it.
    around = lengths.is_between(length - _NEAR, length + _NEAR) & ~lengths.is_between(length - 1, length)
    whole = (lengths == length).sum() - broken[length]
    piled = broken[length] >= max(_FEWEST_AT_LIMIT, _PILE * around.sum() / _NEAR, whole)
    return length if piled else None
