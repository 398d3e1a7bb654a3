"""The words behind a score of an encoder's vector. That vector is a mean of tokens, so each has its share."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.encoder import Encoder
from masthead.features.phrases import telling_phrases
from masthead.text.terms import NUMBER, TERM_KINDS, WORD, TermRules, locate_terms
from masthead.text.utf8 import Utf8

Slopes = Callable[[int, NDArray[np.float32]], NDArray[np.float32]]
"""How a row's score grows with each dimension, given the row and its vector."""

_WORDS_ALONE = TermRules(paired_words=0, pieced_words=0)


def telling_words(encoder: Encoder, texts: pl.Series, width: int, slopes: Slopes, most: int) -> pl.Series:
    """For each text, a list of the words whose tokens add more to its score than its mean token does."""
    openings = encoder.openings(texts)
    buffer = Utf8.of(openings)
    by_byte = np.zeros(int(buffer.starts[-1]))
    for row, opening in enumerate(openings):
        spans, vectors = encoder.by_token(opening, width)
        own = spans[:, 1] > spans[:, 0]
        if own.any():
            pulls = np.einsum("ti,i->t", vectors[own], slopes(row, vectors.mean(axis=0)))
            places = buffer.starts[row] + np.cumsum([0, *(len(each.encode()) for each in opening)])
            for (first, last), pull in zip(places[spans[own]], pulls - pulls.mean(), strict=True):
                by_byte[first:last] += pull / (last - first)

    before = np.append(0, by_byte.cumsum())
    _, terms, spans = locate_terms(buffer, _WORDS_ALONE)
    whole = np.isin(terms % np.uint64(TERM_KINDS), (WORD, NUMBER))
    by_term = ((before[spans[:, 1]] - before[spans[:, 0]]) * whole).astype(np.float32)
    return telling_phrases(buffer, _WORDS_ALONE, lambda *_: by_term, most)
