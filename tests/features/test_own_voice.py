import numpy as np
import polars as pl
import pytest

from masthead.features.own_voice import IN_TITLE, count_voice, locate_voice, without_quotations


@pytest.mark.parametrize(
    "quotation", ['"a b"', "“a b”", "„a b“", "„a b”", "”a b”", "« a b »", "»a b«", "「a b」"]
)
def test_quotations_of_any_custom_are_taken_out(quotation):
    assert (
        without_quotations(pl.Series([f"She said {quotation} and {quotation}."])).item()
        == 'She said " and ".'
    )


@pytest.mark.parametrize("text", ['An "open one\nends with its" line', '"All of this is quoted."', "", None])
def test_other_texts_stay_whole(text):
    assert without_quotations(pl.Series([text], dtype=pl.String)).item() == text


def test_a_stray_mark_does_not_turn_the_rest_inside_out():
    assert without_quotations(pl.Series(['A 5" nail, "bent" and "old"'])).item() == 'A 5" nail, " and "'


def test_terms_are_the_titles_and_the_unquoted_texts_words_marks_and_pairs():
    stories = pl.DataFrame({"title": [None, "Why?"], "all_text": [None, 'Far-right, "so what" then']})
    rows, terms, spans, texts = locate_voice(stories)
    spelt = [texts.data[first:last].tobytes().decode() for first, last in spans]
    in_title = terms & IN_TITLE > 0
    assert set(np.array(spelt)[in_title]) == {"Why", "?", "Why?"}
    assert set(np.array(spelt)[~in_title]) == {
        *("Far", "right", ",", '"', "then"),
        *("Far right", "right,", ', "', '" then'),
    }
    counted = count_voice(stories)
    assert set(rows) == {1}
    assert counted.starts.tolist() == [0, 0, len(set(terms))]
    assert set(counted.terms) == set(terms)
