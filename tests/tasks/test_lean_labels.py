import logging

import polars as pl
import pytest

from masthead.errors import MastheadError
from masthead.tasks.lean_labels import holds_lean, read_sides

SPELLINGS = {
    "left": ["Left", " lean left", "left-center", "Centre-Left", "left_center_bias", "far left", "-1", "−2"],
    "center": ["Center", "centre", "least biased", "least_biased", "NEUTRAL", "0", "0.0"],
    "right": ["RIGHT", "Lean Right", "right of centre", "right-wing", "conservative", "+1", "1"],
    None: [
        "",
        "n/a",
        None,
        "satire",
        "conspiracy_pseudoscience",
        "questionable_source",
        "Mixed",
        "Not rated",
    ],
}


def test_usual_spellings_are_read_and_the_reading_is_said(caplog):
    caplog.set_level(logging.INFO, "masthead")
    column = pl.Series("rating", [each for spellings in SPELLINGS.values() for each in spellings])
    assert read_sides(column).to_list() == [side for side, spellings in SPELLINGS.items() for _ in spellings]
    assert "'left_center_bias'" in caplog.text


def test_typed_numbers_are_read():
    assert read_sides(pl.Series([-1.0, 0.0, 1.0, float("nan")])).to_list() == [
        "left",
        "center",
        "right",
        None,
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["left", "sport"], "'sport'"),
        (["left right"], "'left right'"),
        ([0, 1, 2], "which number is left"),
        ([0, 1], "which number is left"),
        ([-0.5, 1.0], "'-0.5'"),
    ],
)
def test_what_is_no_side_is_refused(cells, message):
    with pytest.raises(MastheadError, match=message):
        read_sides(pl.Series("lean", cells))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("label", ["Left", "Right", None], True),
        ("bias", [-1, 0, 1], True),
        ("sentiment", [-1, 0, 1], False),
        ("bias", [0, 1, 2], False),
        ("section", ["left", "right", "sport"], False),
        ("section", ["science", "satire"], False),
        ("lean", [["left"], ["right"]], False),
    ],
)
def test_only_ratings_are_taken_for_lean(name, cells, expected):
    assert holds_lean(pl.Series(name, cells)) is expected
