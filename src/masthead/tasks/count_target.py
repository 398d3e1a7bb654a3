"""A column of counts: whether it is one, its numbers, and which of them are finished."""

import re
import time

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.cells import is_textual
from masthead.archive.numbers import parse_numbers
from masthead.errors import MastheadError
from masthead.features.history import DAY, seconds_of

LARGEST = 1e12
_LIKE_COMMENTS = re.compile(
    r"[ck]omm?[ea]nt|cmt|repl(?:y|ies)|responses|reactie|yorum|σχόλι|ком[м]?ент|hozzászólás|bình.?luận"
    r"|评论|評論|留言|回复|回覆|跟帖|コメント|댓글|تعليق|نظرات|תגובות|टिप्पण|মন্তব্য|ความคิดเห็น"
)
_NOT_A_COUNT = re.compile(
    r"(?:^|[^a-z])(?:id|type|status|class|label|category|code|has|is|allow|allowed|enabled|open)(?:$|[^a-z])"
)
_THOUSANDS = r"^\s*[1-9]\d{0,2}(?:[.,]\d{3})+\s*$"
_WHOLE = r"^\s*\d+\s*$"


def is_named_like_comments(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return bool(_LIKE_COMMENTS.search(spaced)) and not _NOT_A_COUNT.search(spaced)


def read_counts(column: pl.Series) -> pl.Series:
    """As Float64, null where there is none."""
    if is_textual(column):
        texts = column.cast(pl.String)
        grouped = texts.str.contains(_THOUSANDS)
        # Among whole numbers, `1,200` and `1.200` are not a fraction.
        if grouped.any() and (grouped | texts.str.contains(_WHOLE) | ~texts.str.contains(r"\d[.,]\d")).all():
            column = texts.str.replace_all("[.,]", "").zip_with(grouped.fill_null(False), texts)
    counts = parse_numbers(column)
    for faulty, fault in (counts < 0, "is negative"), (counts > LARGEST, f"is over {LARGEST:,.0f}"):
        if faulty.any():
            row = faulty.arg_true()[0]
            value = str(column[row]).strip()
            raise MastheadError(
                f"Column {column.name!r}, row {row + 1:,}: {value} {fault}, so it is no count. "
                f"If it stands for a missing one, say so with --missing={value}."
            )
    return counts


def are_finished(stories: pl.DataFrame, settle: float) -> NDArray[np.bool_]:
    """Whether each count was read `settle` days or more after publication. An undated one is trusted."""
    published, collected = seconds_of(stories), seconds_of(stories, "collected")
    times = published[~np.isnan(published)]
    if not (settle and len(times)):
        return np.ones(len(stories), np.bool_)
    # One scheduled or mistyped date would otherwise pass every young story as finished.
    past = times[times <= time.time() + DAY]
    latest = (past if len(past) >= 0.99 * len(times) else times).max()
    return ~(published + settle * DAY > np.where(np.isnan(collected), latest, collected))
