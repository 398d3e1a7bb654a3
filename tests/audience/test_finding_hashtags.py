import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.audience.hashtags import find_hashtags, without_hashtags


def found(text):
    return find_hashtags(pl.Series([text], dtype=pl.String), Work())["hashtag"].to_list()


def without(text, *unwanted):
    return without_hashtags(pl.Series([text]), pl.Series(unwanted), Work())[0]


CASES = {
    "Late goal! #Rovers": ["rovers"],
    "#one and #two, then #ONE": ["one", "two"],
    "#one #two #three": ["one", "two", "three"],
    "#one#two#three": ["one", "two", "three"],
    "(#covid_19) #5G.": ["covid_19", "5g"],
    "#café #Čas #Москва #हिन्दी #서울": ["café", "čas", "москва", "हिन्दी", "서울"],
    "今天#世界杯#决赛": ["世界杯"],
    "#世界杯##网球#都好看": ["世界杯", "网球"],
    "#世界杯#和#网球#都好看": ["世界杯", "网球"],
    "#世界杯# #网球# 都好看": ["世界杯", "网球"],
    "＃ＮＢＡ总决赛＃来了": ["nba总决赛"],
    "看NBA#总决赛#了吗": ["总决赛"],
    "#华为 Mate 60# 发布": ["华为 mate 60"],
    "#你好，李焕英#好看": ["你好,李焕英"],
    "#iPhone 16#来了": ["iphone 16"],
    "#NBA#今天开打": ["nba"],
    "#東京 #ラーメン": ["東京", "ラーメン"],
    "#美食 #旅行 #travel": ["美食", "旅行", "travel"],
    "#世界杯# what a match #WorldCup": ["世界杯", "worldcup"],
    "We are #1, and issue #42 is shut": [],
    "C# and F# are languages": [],
    "#coding in C# today": ["coding"],
    "#维生素 C#": ["维生素 c"],
    "see https://example.org/page#top now": [],
    "https://example.org/#/news?x=1 and https://example.org/a?b=1#c": [],
    "it&#39;s fine": [],
    "# A heading": [],
    "### ##": [],
    "": [],
    None: [],
}


@pytest.mark.parametrize(("text", "hashtags"), CASES.items())
def test_both_kinds_are_found_and_other_signs_are_not(text, hashtags):
    assert found(text) == hashtags


def test_a_text_is_read_the_same_among_others_and_in_any_chunk(monkeypatch):
    monkeypatch.setattr("masthead.audience.hashtags._CHUNK_ROWS", 7)
    table = find_hashtags(pl.Series(list(CASES)), Work(threads=2))
    assert table.select("row", "hashtag").rows() == [
        (row, hashtag) for row, hashtags in enumerate(CASES.values()) for hashtag in hashtags
    ]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Go #Rovers go #ROVERS", "Go go"),
        ("#rovers #roversfans", "#roversfans"),
        ("#other#rovers#more", "#other #more"),
        ("今天#Rovers#赢了#网球#", "今天 赢了#网球#"),
        ("The rovers  won", "The rovers  won"),
        ("#rovers", ""),
    ],
)
def test_only_the_unwanted_hashtag_goes(text, left):
    assert without(text, "rovers") == left


@given(st.lists(st.sampled_from(["#goal", "#球赛#", "#other", "#网球#", "word", "今天", "!"]), max_size=9))
def test_spaced_hashtags_of_both_kinds_never_swallow_each_other(words):
    text = " ".join(words)
    assert found(text) == list(dict.fromkeys(word.strip("#") for word in words if word.startswith("#")))
    assert without(text, "goal", "球赛").split() == [
        word for word in words if word not in ("#goal", "#球赛#")
    ]
