"""What a story says in its own voice: its words outside quotation marks, and its title's words apart."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.stories import ALL_TEXT
from masthead.kernels.compiling import kernel
from masthead.text.quotations import copy_prose
from masthead.text.terms import TERM_KINDS, TermCounts, TermRules, count_terms, locate_terms
from masthead.text.utf8 import Utf8

RULES = TermRules(paired_words=2**40, pieced_words=0, paired_marks=True)
"""Slant is spread all through a text, so every word gives a pair. Pairs with marks show how clauses open."""
IN_TITLE = np.uint64(TERM_KINDS)
"""The bit of a term, next to those of its kind, that is set when it stands in the title."""
_LEAST_UNQUOTED = 0.2
"""A text with a smaller share outside quotation marks is read whole."""


def count_voice(stories: pl.DataFrame, paired_marks: bool = True) -> TermCounts:
    """Each story's distinct terms. Without `paired_marks` they are fewer, and otherwise the same."""
    starts, terms, counts = count_terms(passages_of(stories), RULES._replace(paired_marks=paired_marks))
    _mark(terms, starts)
    return TermCounts(starts[::2].copy(), terms, counts)


def locate_voice(
    stories: pl.DataFrame,
) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64], Utf8]:
    """Every occurrence of a term: its story, its hash, and its span in the buffer that comes last."""
    passages = passages_of(stories)
    numbers, terms, spans = locate_terms(passages, RULES)
    _mark(terms, numbers.searchsorted(np.arange(len(passages) + 1)))
    return numbers // 2, terms, spans, passages


def passages_of(stories: pl.DataFrame) -> Utf8:
    """Two for each story: its title, then all its text without quotations. `far-right` is `far right`."""
    texts = Utf8.of(stories[ALL_TEXT])
    titles = Utf8.of(stories["title"]) if "title" in stories else Utf8(texts.data, 0 * texts.starts)
    data, starts = np.empty(titles.size + texts.size, np.uint8), np.zeros(2 * len(texts) + 1, np.int64)
    _copy_in_turn(titles.data, titles.starts, texts.data, texts.starts, data, starts)
    data.flags.writeable = False
    return Utf8(data, starts)


@kernel
def _copy_in_turn(
    titles: NDArray[np.uint8],
    title_starts: NDArray[np.int64],
    texts: NDArray[np.uint8],
    text_starts: NDArray[np.int64],
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
) -> None:
    for row in range(len(text_starts) - 1):
        middle = copy_prose(titles, title_starts[row], title_starts[row + 1], False, data, starts[2 * row])
        first, stop = text_starts[row], text_starts[row + 1]
        end = copy_prose(texts, first, stop, True, data, middle)
        if end - middle <= _LEAST_UNQUOTED * (stop - first):
            end = copy_prose(texts, first, stop, False, data, middle)
        starts[2 * row + 1], starts[2 * row + 2] = middle, end


@kernel
def _mark(terms: NDArray[np.uint64], starts: NDArray[np.int64]) -> None:
    for passage in range(len(starts) - 1):
        flag = np.uint64(0) if passage % 2 else IN_TITLE
        for at in range(np.uint64(starts[passage]), np.uint64(starts[passage + 1])):
            terms[at] = terms[at] & ~IN_TITLE | flag
