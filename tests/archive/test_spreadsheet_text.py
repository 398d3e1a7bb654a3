import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masthead.archive.spreadsheet_text import guard, unguard

TEXTS = st.text("'=+-@ \t\r\n5.,e%a＝", max_size=6)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@name", "\tx", "\rx", " =A1", "＝A1", "'=A1"])
def test_a_text_that_would_run_gets_an_apostrophe_in_cells_and_headers(text):
    frame = pl.DataFrame({text: [text, None]})
    assert guard(frame).to_dict(as_series=False) == {"'" + text: ["'" + text, None]}
    assert frame[text][0] == text


@pytest.mark.parametrize("text", ["-5", "+3.2", "-1,5", "-1e-7", "-4%", "-", "'Tis so", "'-5", "a=b", ""])
def test_numbers_and_ordinary_texts_are_left_alone_both_ways(text):
    frame = pl.DataFrame({"a": [text], "n": [-1]})
    assert guard(frame).row(0) == unguard(frame).row(0) == (text, -1)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXTS, st.lists(st.none() | TEXTS, min_size=5, max_size=5), min_size=1, max_size=4))
def test_unguard_undoes_guard(columns):
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    assert unguard(guard(frame)).to_dict(as_series=False) == columns
