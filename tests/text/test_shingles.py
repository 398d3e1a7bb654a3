import re
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.text.shingles import HAS_CAPITAL, HAS_DIGIT, tokenise
from masthead.text.utf8 import Utf8


def tokens_of(*texts, spelled=False):
    found = tokenise(Utf8.of(pl.Series(texts, dtype=pl.String)), spelled=spelled)
    return [found.tokens[first:last].tolist() for first, last in pairwise(found.starts)]


def identities(text):
    return [token >> 8 for token in tokens_of(text)[0]]


@given(st.lists(st.text("abAB12 ,.猫狗กข", max_size=30), max_size=6), st.booleans())
def test_tokens_are_equal_where_plain_words_are(texts, spelled):
    plain = [re.findall("[ab12]+|[猫狗กข]", text.lower()) for text in texts]
    hashed = tokens_of(*texts, spelled=spelled)
    assert list(map(len, hashed)) == list(map(len, plain))
    pairs = {
        (word, token >> 8)
        for words, tokens in zip(plain, hashed, strict=True)
        for word, token in zip(words, tokens, strict=True)
    }
    assert len(pairs) == len({word for word, _ in pairs}) == len({token for _, token in pairs})


def test_a_million_numbers_have_a_million_tokens():
    numbers = pl.int_range(1_000_000, eager=True).cast(pl.String)
    assert pl.Series(tokenise(Utf8.of(numbers)).tokens >> 8).n_unique() == 1_000_000


@pytest.mark.parametrize(("one", "other"), [("ＧＤＰ up!", "gdp, UP"), ("COVID-19", "covid 19")])
def test_case_width_and_punctuation_do_not_count(one, other):
    assert identities(one) == identities(other)


@pytest.mark.parametrize(("one", "other"), [("-3%", "+3%"), ("跌-3", "跌3"), ("$5", "€5"), ("1.5", "15")])
def test_signs_and_decimal_points_count(one, other):
    assert identities(one) != identities(other)


def test_traits_mark_capitals_and_digits():
    tokens = tokens_of("Žiga met Иван at 5G")[0]
    assert [bool(token & int(HAS_CAPITAL)) for token in tokens] == [True, False, True, False, True]
    assert [bool(token & int(HAS_DIGIT)) for token in tokens] == [False, False, False, False, True]
