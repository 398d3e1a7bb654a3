"""The words of a vocabulary that only hold sentences together, and so explain nothing to a reader."""

import numpy as np
import polars as pl

from masthead.features.tfidf import Tfidf
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.text.terms import TERM_KINDS, WORD, TermRules, locate_terms
from masthead.text.utf8 import Utf8

_COMMONEST = 200
_SHORT = 3


def function_words(tfidf: Tfidf) -> list[str]:
    """From the stop list that has most of the commonest words, so a model need not know its language.

    The lists are long, with `fire` and `world`, so only their short or very common words are taken.
    A term's weight must fall as it grows commoner.
    """
    import stopwordsiso

    listed = pl.DataFrame(
        [(code, word) for code in stopwordsiso.langs() for word in stopwordsiso.stopwords(code)],
        schema=["language", "word"],
        orient="row",
    )
    spelt = Utf8.of(listed["word"])
    rows, terms, spans = locate_terms(spelt, TermRules(0, 0))
    whole = (terms % np.uint64(TERM_KINDS) == WORD) & (
        spans[:, 1] - spans[:, 0] == np.diff(spelt.starts)[rows]
    )
    words = np.flatnonzero(tfidf.terms % np.uint64(TERM_KINDS) == WORD)
    words = words[words >= FIRST_KNOWN]
    commonest = tfidf.terms[words[tfidf.weights[words].argsort(kind="stable")[:_COMMONEST]]]
    common = listed[rows[whole & np.isin(terms, commonest)]]
    if common.is_empty():
        return []
    own = pl.col("language") == common["language"].mode().min()
    short = listed.filter(own, pl.col("word").str.len_chars() <= _SHORT)
    return sorted({*common.filter(own)["word"], *short["word"]})
