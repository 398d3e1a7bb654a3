from math import log

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from masthead.archive.executor import Work
from masthead.features.ngrams import NgramCounts, Ngrams

TEXTS = ["a b a", "b c", "", "a b c d"]


def lists(texts):
    return pl.Series([text.split() for text in texts], dtype=pl.List(pl.String))


def fitted(texts, sizes=(1, 1), rows=None, **options):
    counts = NgramCounts.of(lists(texts), *sizes, Work())
    return counts.fit(np.arange(len(texts)) if rows is None else np.array(rows), **options)


def by_phrase(ngrams, texts):
    matrix, rows = ngrams.matrix(lists(texts)).toarray(), [{} for _ in texts]
    for row, column, phrase in ngrams.spelt(lists(texts)).iter_rows():
        rows[row][phrase] = float(matrix[row, column])
    assert sum(map(len, rows)) == np.count_nonzero(matrix)
    return rows


def test_the_plain_weighting_is_the_thesiss_formula():
    ngrams, _ = fitted(TEXTS, weighting="plain", unit_length=False)
    assert by_phrase(ngrams, ["a d a new"]) == [pytest.approx({"a": 2 * (log(4 / 2) + 1), "d": log(4) + 1})]


@pytest.mark.parametrize("weighting", ["smooth", "sublinear"])
def test_weights_agree_with_scikit_learn(weighting):
    ngrams, matrix = fitted(TEXTS, (1, 3), weighting=weighting)
    peer = TfidfVectorizer(token_pattern=r"\w", ngram_range=(1, 3), sublinear_tf=weighting == "sublinear")
    for ours, theirs in zip(by_phrase(ngrams, TEXTS), peer.fit_transform(TEXTS).toarray(), strict=True):
        expected = {name: theirs[column] for name, column in peer.vocabulary_.items() if theirs[column]}
        assert ours == pytest.approx(expected)
    np.testing.assert_allclose(matrix.toarray(), ngrams.matrix(lists(TEXTS)).toarray())


def test_ngrams_keep_their_order_and_never_span_two_texts():
    ngrams, _ = fitted(TEXTS, (3, 3))
    assert [set(row) for row in by_phrase(ngrams, ["b a b c", "c b a", "a b"])] == [{"a b c"}, set(), set()]


def test_the_cap_keeps_the_commonest_and_the_floor_drops_the_rare():
    assert set(by_phrase(fitted(TEXTS, most=1)[0], ["a b c d"])[0]) == {"b"}
    assert set(by_phrase(fitted(TEXTS, least_texts=2)[0], ["a b c d"])[0]) == {"a", "b", "c"}


def test_rows_left_out_of_a_fit_teach_it_nothing():
    among_others, matrix = fitted(["d d c z", *TEXTS[:2]], rows=[1, 2])
    alone, expected = fitted(TEXTS[:2])
    assert among_others.terms.tolist() == alone.terms.tolist()
    np.testing.assert_array_equal(matrix.toarray(), expected.toarray())


def test_texts_without_words_give_an_empty_matrix():
    ngrams, matrix = fitted(["", ""])
    assert (matrix.shape, ngrams.matrix(lists(["a"])).shape) == ((2, 0), (1, 0))


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="one weight"):
        Ngrams(1, 1, np.zeros(2, np.uint64), np.zeros(1, np.float32))
