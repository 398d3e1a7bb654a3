import polars as pl
import pytest

from masthead.errors import MastheadError
from masthead.tasks.ratings import rate_outlets


def rate(outlets, **columns):
    return rate_outlets(pl.Series("source", outlets), pl.DataFrame(columns)).to_list()


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("foxnews.com", "Fox News"),
        ("https://www.foxnews.com/politics", "FOX NEWS"),
        ("Guardian", "theguardian.com"),
        ("dailymail.co.uk", "The Daily Mail"),
        ("yahoo.com", "Yahoo News"),
        ("edition.cnn.com", "CNN"),
        ("news.yahoo.com", "Yahoo News"),
        ("nytimes.com", "The New York Times"),
        ("elpais.com", "El País"),
        ("人民日报", "人民日报 "),
    ],
)
def test_names_match_however_they_are_written(written, listed):
    assert rate([written, "Other", None], outlet=[listed], lean=["Lean Right"]) == ["right", None, None]


def test_alike_names_of_different_outlets_do_not_match():
    outlets = ["Washington Post", "washingtontimes.com", "Daily Mail", "Mail"]
    assert rate(outlets, outlet=outlets[::2], lean=["left", "right"]) == ["left", None, "right", None]


def test_a_loose_match_is_said_and_shared_initials_match_nothing(caplog):
    listed = ["New York Post", "Los Angeles Times", "Little Ashby Times"]
    assert rate(["nypost.com", "latimes.com"], outlet=listed, lean=[1, -1, -1]) == ["right", None]
    assert "similar name: nypost.com as New York Post" in caplog.text


def test_the_very_name_settles_between_outlets_that_share_a_key():
    outlets = ["abc.es", "abc.net.au", "ABC"]
    assert rate(outlets, outlet=outlets[:2], lean=[1, -1]) == ["right", "left", None]


def test_conflicts_and_strangers_are_left_out_and_listed(caplog):
    table = {
        "outlet": ["Sentry", "sentry.com", "Picket", "Jest"],
        "lean": ["left", "right", "left", "satire"],
    }
    assert rate(["The Sentry", "Picket", "Jest", "Almanac"], **table) == [None, "left", None, None]
    assert "conflicting leans, so left out: The Sentry (left and right)" in caplog.text
    assert "no lean, so left out: Jest" in caplog.text
    assert "so left out: Almanac" in caplog.text


def test_nela_labels_follow_allsides_and_then_media_bias_fact_check(tmp_path, caplog):
    (tmp_path / "labels.csv").write_text(
        ',"Media Bias / Fact Check, label","Media Bias / Fact Check, right","Allsides, bias_rating",'
        '"Allsides, community_label","BuzzFeed, leaning"\n'
        "Almanac,left_center_bias,,Center,agree,left\n"
        "Picket,left_center_bias,,,,right\n"
        "Sentry,questionable_source,1,Lean Right,agree,\n"
        "Jest,satire,,,,left\n"
        "Absent,left_bias,,Right,,\n"
    )
    outlets = pl.Series(["Almanac", "Picket", "Sentry", "Jest"])
    assert rate_outlets(outlets, tmp_path / "labels.csv").to_list() == ["center", "left", "right", None]
    assert "Almanac (center, not left)" in caplog.text
    assert "Absent" not in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"source": ["Sentry", "Picket"], "aggregated_label": [0, 2]}, "holds a lean"),
        ({"outlet": ["Sentry", "Picket"], "lean": ["rihgt", "left"]}, "'rihgt'"),
        ({"outlet": ["Picket"], "lean": ["left"]}, "None of the 1 outlet"),
        ({"lean": ["left"]}, "no column of outlets"),
    ],
)
def test_a_table_that_rates_nothing_is_refused(table, message):
    with pytest.raises(MastheadError, match=message):
        rate(["Sentry"], **table)


@pytest.mark.parametrize("ratings", [{"Fox News": "right", "CNN": "left"}, {"Fox News": 1, "CNN": -1}])
def test_a_plain_dict_rates_outlets(ratings):
    outlets = pl.Series("source", ["cnn.com", "foxnews.com", "Other"])
    assert rate_outlets(outlets, ratings).to_list() == ["left", "right", None]
