import unicodedata

import polars as pl
import pytest

from masthead.mining.words.units import BREAK, CUT, INSIDE, OPENING, SPACED, TOUCHING, split_units

SIGNS = {OPENING: "", BREAK: "|", TOUCHING: "+", SPACED: " ", INSIDE: "~"}


def drawn(text, segmented=False):
    units = split_units(pl.Series([text]), segmented)
    data = units.data.tobytes()
    return "".join(
        SIGNS[joint] + data[start:stop].decode()
        for joint, (start, stop) in zip(units.joints, units.spans, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rates rise,  then   fall.", "Rates rise|then fall"),
        ("A headline \nIts body", "A headline|Its body"),
        ("看K线图和5G", "看+K+线+图+和+5G"),
        ("爱豆 情绪", "爱+豆|情+绪"),
        ("好😀看★的", "好|看|的"),
        ("Covid-19 costs 1,200.5 - or more", "Covid 19 costs 1,200.5|or more"),
        ("O'Rourke's plan", "O Rourke|plan"),
        ("see https://example.org/a-b?c=1 now", "see|now"),
        ("조국은 간다", "조~국~은 간~다"),
        ("ที่ดื่ม", "ที่+ดื่+ม"),
        (f"甲{CUT}乙", "甲|乙"),
        (" ,. ", ""),
    ],
)
def test_units_and_their_joints(text, expected):
    assert drawn(text) == expected


def test_case_width_and_composition_do_not_make_another_unit():
    spellings = ["Café", "CAFÉ", "ｃａｆé", unicodedata.normalize("NFD", "café"), "cafe"]
    hashes = split_units(pl.Series(spellings)).hashes
    assert len(set(hashes[:4])) == 1
    assert hashes[4] != hashes[0]


def test_a_segmenter_makes_units_of_chinese_words_and_leaves_others_whole():
    assert drawn("我们喜欢北京，New York的天气", segmented=True) == "我们+喜欢+北京|New York+的+天气"
