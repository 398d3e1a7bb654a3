"""`--only-missing`, `--feature` and the confidence that gives a precision."""

import pandas as pd
import polars as pl
import pytest

import masthead

TITLES = ["goal striker league", "goal coach", "bank shares profit", "senate ballot", None]


def test_only_gaps_are_filled_and_editors_tags_stay(make_archive):
    model = masthead.train(make_archive(), "section", missing="Uncategorized")
    rows = pl.DataFrame({"title": TITLES, "section": ["Opinion", None, " ", "uncategorized", None]})
    filled = masthead.predict(model, rows, only_missing="section")
    assert filled["section"].to_list() == ["Opinion", "sport", "business", "politics", None]
    assert filled["predicted"].to_list() == [None, "sport", "business", "politics", None]
    assert filled["note"].to_list() == ["section is already filled in", None, None, None, "no text"]
    assert filled.columns[:2] == rows.columns


def test_a_pandas_table_is_filled_in_a_copy(topic_model):
    rows = pd.DataFrame({"title": TITLES[:2], "section": ["Opinion", None]}, index=[7, 7])
    filled = masthead.predict(topic_model, rows, only_missing="section")
    assert (filled["section"].tolist(), filled.index.tolist()) == (["Opinion", "sport"], [7, 7])
    assert rows["section"].isna().tolist() == [False, True]


def test_a_column_with_no_gaps_comes_out_unchanged(topic_model):
    rows = pl.DataFrame({"title": TITLES[:2], "section": ["a", "b"]})
    assert masthead.predict(topic_model, rows, only_missing="section", explain=True)[:, :2].equals(rows)


def test_a_column_is_learnt_from_only_as_a_feature(make_archive):
    rows = make_archive(600, noise=1.0).with_columns(desk="desk-" + pl.col("section").str.head(1))
    assert masthead.train(rows, "section").evaluation.metrics["accuracy"] < 0.45
    model = masthead.train(rows, "section", feature="desk")
    assert model.evaluation.metrics["accuracy"] > 0.9
    assert (
        "desk: desk-s" in model.predict({"title": ["goal"], "desk": ["desk-s"]}, explain=True)["because"][0]
    )
    assert model.predict(["goal"])["predicted"].null_count() == 0
    with pytest.raises(masthead.MastheadError, match="'desk'"):
        model.predict({"title": ["goal"], "dsk": ["desk-s"]})


def test_the_stated_confidence_gives_the_precision_on_fresh_rows(make_archive, topic_words):
    telling = "(?i)" + "|".join(word for words in topic_words.values() for word in words)

    def mixed(seed):
        vague = make_archive(2000, seed=seed).with_columns(pl.col("title").str.replace_all(telling, ""))
        return pl.concat([make_archive(3000, seed=seed + 1), vague])

    model, fresh = masthead.train(mixed(0), "section"), mixed(10)
    assert [cutoff.precision for cutoff in model.evaluation.cutoffs] == [0.9, 0.95]
    for cutoff in model.evaluation.cutoffs:
        tagged = model.predict(fresh, min_confidence=cutoff.min_confidence).drop_nulls("predicted")
        assert (tagged["predicted"] == tagged["section"]).mean() >= cutoff.precision
        assert cutoff.share > 0.59  # Three rows in five are clear.
        assert len(tagged) / len(fresh) == pytest.approx(cutoff.share, abs=0.04)
        assert f"--min-confidence {cutoff.min_confidence:g}" in repr(model.evaluation)
