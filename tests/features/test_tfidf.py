import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from masthead.archive.executor import Work
from masthead.features.tfidf import Corpus, inverse_frequency
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.text.terms import TermRules, count_terms
from masthead.text.utf8 import Utf8

RULES = TermRules(64, 64)
TEXTS = ["the cat sat on the cat", "a dog, a dog, a dog!", "", "猫和狗 2024", "the dog sat"]


def dense(rows, columns):
    return csr_array((rows.values, rows.columns, rows.starts), (rows.height, columns)).toarray()


def fitted(drop_rare=False):
    corpus = Corpus.of(pl.Series(TEXTS), RULES, Work(1))
    counts = dense(corpus.counts, len(corpus.terms))
    having = (counts > 0).sum(axis=0).astype(np.float32)
    keep = having > drop_rare
    return counts, *corpus.weighted(inverse_frequency(having, len(TEXTS)), keep, Work(1))[:2]


def rows_of(tfidf, texts):
    return tfidf.rows(count_terms(Utf8.of(pl.Series(texts)), RULES))


def test_rows_are_scikit_learns_sublinear_tfidf():
    counts, tfidf, rows = fitted()
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    np.testing.assert_allclose(dense(rows, len(tfidf.terms)), expected, atol=1e-6)


@pytest.mark.parametrize("drop_rare", [False, True])
def test_a_text_gets_the_same_row_later_as_in_training(drop_rare):
    counts, tfidf, rows = fitted(drop_rare)
    assert (len(tfidf.terms) < counts.shape[1]) == drop_rare
    np.testing.assert_array_equal(
        dense(rows_of(tfidf, TEXTS), len(tfidf.terms)), dense(rows, len(tfidf.terms))
    )


def test_unknown_words_shorten_a_row_and_add_nothing():
    _, tfidf, _ = fitted()
    known, diluted, unknown = dense(
        rows_of(tfidf, [TEXTS[4], f"{TEXTS[4]} zzz qqq", "zzz"]), len(tfidf.terms)
    )
    assert np.linalg.norm(known) == pytest.approx(1)
    assert 0 < np.linalg.norm(diluted) < 0.8
    assert not unknown.any()
    assert not diluted[:FIRST_KNOWN].any()


def test_punctuation_or_a_number_beside_unknown_words_is_not_recognition():
    _, tfidf, _ = fitted()
    expected = {"dog": True, "猫": True, "2024": True, "новости 2024": False, "новости!": False, "": False}
    assert tfidf.recognises(rows_of(tfidf, list(expected))).tolist() == list(expected.values())
