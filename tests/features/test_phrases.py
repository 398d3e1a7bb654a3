import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.features.phrases import telling_phrases
from masthead.text.terms import NUMBER, TERM_KINDS, WORD, TermRules, locate_terms
from masthead.text.utf8 import Utf8

RULES = TermRules(paired_words=50, pieced_words=50)


def phrases(texts, pulls, most=5):
    """The explanations when each word or character of the keys of `pulls` pulls that hard."""
    weights = {}
    for words, weight in pulls.items():
        terms = locate_terms(Utf8.of(pl.Series([words])), RULES)[1].tolist()
        weights |= {term: weight for term in terms if term % TERM_KINDS in (WORD, NUMBER)}

    def pull(rows, terms):
        return np.array([weights.get(term, 0) for term in terms.tolist()], np.float32)

    return telling_phrases(Utf8.of(pl.Series(texts, dtype=pl.String)), RULES, pull, most).to_list()


def test_words_come_strongest_first_and_as_spelt():
    pulls = {"budget": 1, "parliament": 2, "the": 0.1, "passes": -1}
    assert phrases(["Parliament passes the BUDGET"], pulls) == [["Parliament", "BUDGET"]]


def test_a_text_in_which_nothing_pulls_has_no_phrases():
    assert phrases(["rain", None, "goal", "天气"], {"goal": 1}) == [None, None, ["goal"], None]


def test_one_pulling_character_shows_its_whole_chinese_word():
    assert phrases(["妈妈带着儿子参加比赛"], {"儿": 2, "赛": 1}) == [["儿子", "比赛"]]


def test_neighbouring_chinese_words_stay_apart():
    assert phrases(["股票市场", "银行提高"], {"银行": 1, "提高": 2})[1] == ["提高", "银行"]


def test_a_word_pulls_by_the_sum_of_its_characters():
    assert phrases(["银行的利率"], {"银": 3, "行": -3, "利率": 1}) == [["利率"]]


def test_chinese_words_are_found_after_other_scripts_and_spaces():
    texts = ["é  ＡＢ 😀\n", None, "5G, 新款 iPhone手机发布"]
    assert phrases(texts, {"机": 2, "iphone": 1})[2] == ["手机", "iPhone"]


def test_japanese_words_end_where_the_script_changes():
    assert phrases(["大統領がコンピューターを買った"], {"統": 2, "ピ": 1}) == [["大統領", "コンピューター"]]


@pytest.mark.parametrize(
    ("text", "word"), [("सरकार ने नीति बदली", "नीति"), ("대통령이 외교정책을 바꿨다", "외교정책을")]
)
def test_hindi_and_korean_words_are_whole(text, word):
    assert phrases([text], {word: 1}) == [[word]]


def test_a_thai_syllable_keeps_its_vowels_and_its_closing_consonant():
    assert phrases(["ไปเที่ยวทะเล"], {"ี": 1}) == [["เที่ยว"]]
    assert phrases(["ไปทางไหน"], {"า": 1}) == [["ทาง"]]


@given(st.sampled_from("รัฐบาลประกาศพื้นที่น้ำท่วมเพิ่มเติมในวันจันทร์"))
def test_no_thai_phrase_starts_on_a_mark_or_ends_on_a_leading_vowel(letter):
    for phrase in phrases(["รัฐบาลประกาศพื้นที่น้ำท่วมเพิ่มเติมในวันจันทร์"], {letter: 1})[0] or []:
        assert unicodedata.category(phrase[0]) == "Lo"
        assert phrase[0] not in "ะาำ"
        assert phrase[-1] not in "เแโใไ"


@given(st.lists(st.text("银行利率のカー a5,\n\u200dก่เา😀", max_size=12), min_size=1, max_size=4))
def test_every_phrase_is_a_part_of_its_own_text(texts):
    for text, found in zip(texts, phrases(texts, {"银 率 カ a ก 😀": 1}), strict=True):
        assert all(phrase and phrase in text for phrase in found or [])
        assert found or not set(text) & set("银率カ😀")


def test_the_segmenter_is_loaded_only_for_chinese(python):
    program = (
        "import sys, numpy, polars; from masthead.features.phrases import *;"
        "texts = Utf8.of(polars.Series(['Rain 😀😀 ฝนตก', '雨が降る']));"
        "telling_phrases(texts, TermRules(9, 9), lambda rows, terms: numpy.ones(len(rows)), 5);"
        "print('rjieba' in sys.modules)"
    )
    assert python("-c", program).out.strip() == "False"
