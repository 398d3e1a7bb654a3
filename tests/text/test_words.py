import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.tasks.model_file import read_model_file, write_model_file
from masthead.text.words import Splitter


def words(text, **settings):
    return Splitter(**settings).split(pl.Series([text])).to_list()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ｆｕｌｌ width, CAFE\u0301—and co\u00adop!", ["full", "width", "café", "and", "coop"]),
        ("Up 3.5% to 1,200. 5G", ["up", "3.5", "to", "1,200", "5g"]),
        ("İstanbul", ["istanbul"]),
        ("भारत की सरकार।", ["भारत", "की", "सरकार"]),
        ("대통령이 말했다", ["대통령이", "말했다"]),
        ("央行下调利率，café在北京", ["央行", "下调", "利率", "café", "在", "北京"]),
        ("ที่ มาดูหนัง", ["ที่", "มาดู", "ดูห", "หนัง"]),
    ],
)
def test_texts_are_folded_and_split_in_any_script(text, expected):
    assert words(text) == expected


def test_japanese_is_cut_where_the_script_changes():
    splitter = Splitter.of(pl.Series(["大統領がコンピューターを外交政策に使いました。"]))
    assert splitter.split(pl.Series(["大統領がテレビで外交政策"])).to_list() == [
        ["大統領", "が", "テレビ", "で", "外交", "交政", "政策"]
    ]


def test_every_row_stays_in_its_place():
    assert Splitter().split(pl.Series([None, "a b", "", "?!", "c"])).to_list() == [
        [],
        ["a", "b"],
        [],
        [],
        ["c"],
    ]
    for texts in ([], [None], ["!"]):
        split = Splitter().split(pl.Series(texts))
        assert (split.dtype, split.to_list()) == (pl.List(pl.String), [[]] * len(texts))


def test_threads_and_chunks_change_nothing():
    texts = pl.Series([f"row {row} 利率" for row in range(20_000)])
    assert Splitter().split(texts, Work(threads=2)).to_list() == [
        ["row", str(row), "利率"] for row in range(20_000)
    ]


@pytest.mark.parametrize("lemmatiser", ["simplemma", "lemmagen"])
def test_slovene_is_prepared_as_in_the_thesis(lemmatiser):
    steps = {"language": "sl", "lemmatiser": lemmatiser, "marks": True}
    assert words("Sije, bom bližnjega hriba", **steps) == ["sijati", "biti", "bližnji", "hrib"]
    assert words("V RTV in 3,5 hriba", drop_stop_words=True, **steps) == ["ABBREVIATION", "NUMBER", "hrib"]


def test_digits_can_be_dropped():
    assert words("In 2020 covid19 cost 3.5bn", drop_digits=True) == ["in", "covid", "cost", "bn"]


def test_a_model_never_swaps_its_lemmatiser(monkeypatch):
    monkeypatch.setitem(sys.modules, "lemmagen3", None)
    assert Splitter.of(pl.Series(["sije"]), "sl", lemmas=True).lemmatiser == "simplemma"
    with pytest.raises(MastheadError, match="slovene"):
        words("sije", language="sl", lemmatiser="lemmagen", dictionary=("not loaded before",))


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("Go", "Google的Go", ["google", "的", "go"]),
        ("Go语言", "Logo语言和GO语言", ["logo", "语言", "和", "go语言"]),
        ("K线图", "看ｋ线图", ["看", "k线图"]),
        ("阿里P7", "喜欢阿里P7和阿里P70", ["喜欢", "阿里p7", "和", "阿里", "p70"]),
        ("显眼包", "他是显眼包吗", ["他", "是", "显眼包", "吗"]),
        ("和服", "产品和服务", ["产品", "和", "服务"]),
        ("new york", "New\n York, New Yorker", ["new york", "new", "yorker"]),
        ("črna gora", "Črna gora", ["črna gora"]),
        ("C++", "C++ or C", ["c++", "or", "c"]),
        ("a b", "\ue0000 \ue0007", ["0", "7"]),
    ],
)
def test_dictionary_entries_stay_whole_and_split_nothing_else(entry, text, expected):
    assert words(text, dictionary=(entry,)) == expected


def test_the_longer_entry_wins():
    assert words("new york times", dictionary=("new york", "new york times")) == ["new york times"]


def test_one_splitters_dictionary_does_not_reach_another():
    assert words("他是显眼包", dictionary=("显眼包",))[-1] == "显眼包"
    assert words("他是显眼包")[-1] != "显眼包"


def test_no_step_changes_or_drops_an_entry():
    steps = {"language": "en", "drop_stop_words": True, "lemmatiser": "simplemma", "marks": True}
    assert words("The right NATO taxes", **steps) == ["ABBREVIATION", "tax"]
    assert words("The right NATO taxes", dictionary=("right", "NATO", "taxes"), **steps) == [
        "right",
        "nato",
        "taxes",
    ]


def test_a_splitter_travels_in_a_model_file(tmp_path):
    splitter = Splitter("sl", ("K线图",), drop_stop_words=True, lemmatiser="simplemma", marks=True)
    write_model_file(splitter, tmp_path / "m")
    assert read_model_file(tmp_path / "m", Splitter) == splitter


@given(st.lists(st.text(max_size=20) | st.text("利率〇々のカーก่เา္် a5.", max_size=12), min_size=1, max_size=4))
def test_a_texts_words_do_not_depend_on_its_neighbours(texts):
    splitter = Splitter(dictionary=("a5.",), drop_digits=True)
    together = splitter.split(pl.Series(texts)).to_list()
    assert together == [splitter.split(pl.Series([text])).to_list()[0] for text in texts]
    assert all(word and " " not in word for found in together for word in found)
