import numpy as np
import polars as pl

from masthead.features.lexicon import NOTHING, Lexicon

NO_WORDS = pl.Series([], dtype=pl.String)


def test_words_that_recur_or_are_listed_get_numbers_of_their_own():
    lexicon = Lexicon.of(pl.Series([["goal", "once"], ["goal"]]), pl.Series(["listed"]), pieces=False)
    goal, listed, once = lexicon.numbers(pl.Series(["goal", "listed", "once"]))
    assert (sorted([goal, listed]), once, lexicon.size) == ([1, 2], NOTHING, 3)


def test_an_unseen_word_is_read_by_its_pieces():
    lexicon = Lexicon.of(pl.Series([["parliaments", "足球"]] * 2), NO_WORDS, pieces=True)
    tokens = lexicon.tokens(pl.Series([["parliamentary"], ["篮球"], [], ["привет"]]))
    # par-, parl- and parlia- are known, and -ary is not; 球 is, and 篮 is not.
    assert (tokens.numbers != NOTHING).tolist() == [[0, 1, 1, 1, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0]]
    assert tokens.recognised.tolist() == [True, True, False, False]


def test_padding_follows_each_text():
    lexicon = Lexicon.of(pl.Series([["a", "b"]] * 2), NO_WORDS, pieces=False)
    a, b = lexicon.numbers(pl.Series(["a", "b"]))
    padded = lexicon.tokens(pl.Series([["a"], [], ["b", "a"]])).padded(np.array([2, 1, 0]), 3)
    assert padded[..., 0].tolist() == [[b, a, 0], [0, 0, 0], [a, 0, 0]]
