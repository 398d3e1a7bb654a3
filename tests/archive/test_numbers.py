import polars as pl
import pytest

from masthead.archive.numbers import holds_numbers, parse_numbers
from masthead.errors import MastheadError


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "007", None], [1, 7, None]),
        (["1.5", "1.234", " 2e3 ", "+.5", "−4"], [1.5, 1.234, 2000, 0.5, -4]),
        (["1,5", "1,234", "1.234"], [1.5, 1.234, 1234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["1 234", "1\u202f234,5", "1'000", "１２"], [1234, 1234.5, 1000, 12]),
        (["12,34,567"], [1234567]),
        (["3", "", " ", "N/A", "NaN", "null", "-"], [3, None, None, None, None, None, None]),
        ([1.5, float("nan")], [1.5, None]),
    ],
)
def test_numbers_are_read_as_written(cells, numbers):
    column = pl.Series("n", cells)
    parsed = parse_numbers(column)
    assert (parsed.to_list(), parsed.dtype, parsed.name) == (numbers, pl.Float64, "n")
    assert holds_numbers(column)


@pytest.mark.parametrize("mark", ".,")
def test_counts_that_climb_through_the_hundreds_settle_the_mark_aloud(mark, caplog):
    assert parse_numbers(pl.Series(["7", "873", f"1{mark}234"])).to_list() == [7, 873, 1234]
    assert "read as 1234" in caplog.text


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        (["2", "1.234"], r"'n', row 2: '1\.234' could have"),
        (["1,234", "5,678"], "row 1: '1,234' could have"),
        (["1.5", "2.5", "3,5"], "row 3: '3,5' does not fit"),
        (["1", "many"], "row 2: 'many' is not a number"),
        (["1,2,3"], "not a number"),
        (["inf"], "not a number"),
        ([1.0, float("inf")], "row 2: 'inf'"),
        ([[1]], "not numbers"),
    ],
)
def test_a_doubtful_cell_is_named(cells, fault):
    with pytest.raises(MastheadError, match=fault):
        parse_numbers(pl.Series("n", cells))


@pytest.mark.parametrize(
    "cells", [["1"] * 5000 + ["sport"], ["", "NA"], [None], [float("nan")], [], [[1]], [True], ["2024-03-04"]]
)
def test_other_columns_do_not_hold_numbers(cells):
    assert not holds_numbers(pl.Series(cells))
