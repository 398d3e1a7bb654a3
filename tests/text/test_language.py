import polars as pl
import pytest

from masthead.errors import MastheadError
from masthead.text.language import best_lemmatiser, choose_language, detect_language, load_lemmatiser

SLOVENE = "Vlada je danes sprejela predlog proračuna za prihodnje leto."
ENGLISH = "The government passed next year's budget today."


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([ENGLISH, None, SLOVENE, SLOVENE], "sl"),
        ([SLOVENE] * 300 + [ENGLISH] * 700, "en"),
        (["政府今天通过了明年的预算"], "zh"),
        (["123", None, "!"], "und"),
    ],
)
def test_the_language_is_that_of_most_texts(texts, language):
    assert detect_language(pl.Series(texts)) == language


@pytest.mark.parametrize(("typed", "code"), [("SL", "sl"), ("zh-Hans", "zh"), ("pt_BR", "pt"), ("km", "km")])
def test_the_users_language_wins_however_it_is_spelt(typed, code):
    assert choose_language(pl.Series([ENGLISH]), typed) == code


def test_an_unknown_language_names_the_flag():
    with pytest.raises(MastheadError, match=r"--language.*'Slovene'"):
        choose_language(pl.Series([SLOVENE]), "Slovene")


@pytest.mark.parametrize(
    ("language", "word", "lemma"),
    [("hr", "gradovima", "grad"), ("no", "bilene", "bil"), ("zh", "利率", "利率")],
)
def test_lemmas_are_found_under_the_detectors_code(language, word, lemma):
    assert load_lemmatiser(best_lemmatiser(language), language)(word) == lemma
