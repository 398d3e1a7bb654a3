import numpy as np
import polars as pl
import pytest

from masthead.features.own_voice import IN_TITLE, count_voice, locate_voice, passages_of


def unquoted(text):
    passages = passages_of(pl.DataFrame({"all_text": [text]}))
    return passages.data[passages.starts[1] : passages.starts[2]].tobytes().decode()


@pytest.mark.parametrize(
    "quotation", ['"a b"', "“a b”", "„a b“", "„a b”", "”a b”", "« a b »", "»a b«", "「a b」", "«a “b” c»"]
)
def test_quotations_of_any_custom_are_taken_out(quotation):
    assert unquoted(f"She said {quotation} and {quotation}.") == 'She said " and ".'


@pytest.mark.parametrize(
    "text", ['An "open one\nends with its" line', '"All of this is quoted."', "", 'Ends "']
)
def test_other_texts_stay_whole(text):
    assert unquoted(text) == text


def test_a_stray_mark_does_not_turn_the_rest_inside_out():
    assert unquoted('A 5" nail, "bent" and "old"') == 'A 5" nail, " and "'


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
