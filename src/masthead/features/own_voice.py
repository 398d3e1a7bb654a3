"""What a story says in its own voice: its words outside quotation marks, and its title's words apart."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.stories import ALL_TEXT
from masthead.text.terms import TERM_KINDS, TermCounts, TermRules, count_terms, locate_terms
from masthead.text.utf8 import Utf8

RULES = TermRules(paired_words=2**40, pieced_words=0, paired_marks=True)
"""Slant is spread all through a text, so every word gives a pair. Pairs with marks show how clauses open."""
IN_TITLE = np.uint64(TERM_KINDS)
"""The bit of a term, next to those of its kind, that is set when it stands in the title."""

# Straight and curly marks count alike. One before a space opens nothing, so a stray one does not turn the
# rest of a paragraph inside out.
_QUOTATION = r'["“”„][^\s"“”„][^"“”„\n]*["“”]|«[^«»\n]*»|»[^\s«»][^«»\n]*«|「[^「」\n]*」'
_LEAST_UNQUOTED = 0.2


def without_quotations(texts: pl.Series) -> pl.Series:
    """One mark stays in the place of each. A text that is nearly all quoted stays whole."""
    unquoted = texts.str.replace_all(_QUOTATION, '"')
    return unquoted.zip_with(unquoted.str.len_bytes() > _LEAST_UNQUOTED * texts.str.len_bytes(), texts)


def count_voice(stories: pl.DataFrame) -> TermCounts:
    """Each story's distinct terms."""
    starts, terms, counts = count_terms(_passages(stories), RULES)
    _mark(terms, np.repeat(np.arange(len(starts) - 1) % 2 == 0, np.diff(starts)))
    return TermCounts(starts[::2].copy(), terms, counts)


def locate_voice(
    stories: pl.DataFrame,
) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64], Utf8]:
    """Every occurrence of a term: its story, its hash, and its span in the buffer that comes last."""
    passages = _passages(stories)
    numbers, terms, spans = locate_terms(passages, RULES)
    _mark(terms, numbers % 2 == 0)
    return numbers // 2, terms, spans, passages


def _passages(stories: pl.DataFrame) -> Utf8:
    """Two for each story: its title, then all its text without quotations."""
    texts = stories[ALL_TEXT]
    titles = stories["title"] if "title" in stories else texts.clear(len(texts))
    in_turn = np.arange(2 * len(texts)).reshape(2, -1).T.ravel()
    passages = pl.concat([titles, without_quotations(texts)]).gather(in_turn)
    return Utf8.of(passages.str.replace_all("-", " ", literal=True))  # `far-right` is the pair `far right`


def _mark(terms: NDArray[np.uint64], in_title: NDArray[np.bool_]) -> None:
    terms &= ~IN_TITLE
    terms[in_title] |= IN_TITLE
