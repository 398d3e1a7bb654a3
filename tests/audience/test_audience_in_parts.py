"""`hashtags` and `portraits` give the same in parts, in lots of users and on a cluster, as all at once."""

import logging
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import masthead
from masthead.archive.spill import Spill
from masthead.audience.dealing import Stacked, deal

ROWS = 600
MAP = pl.DataFrame({"hashtag": ["t0", "t1", "t2", "t3"], "label": ["a", "a", "b", "b"]})


@pytest.fixture(scope="module")
def posts(make_archive):
    """One user has half of them. The last hundred repeat the first, and some lack a user or a time."""
    random, titles = np.random.default_rng(0), make_archive(ROWS - 100, seed=7)["title"].to_list()
    texts = [
        f"{title} #{'tT'[row % 3 == 0]}{row % 7} #t{row % 11}" if row % 50 else "Привет"
        for row, title in enumerate(titles)
    ]
    users = [f"u{row % 50}" if row % 2 else "u25 busy" for row in range(ROWS)]
    days = [datetime(2024, 1, 1) + timedelta(int(day)) for day in random.integers(120, size=ROWS)]
    # No date of the first half tells the day from the month.
    days[:300] = [day.replace(day=day.day % 12 + 1) for day in days[:300]]
    table = pl.DataFrame({"id": range(ROWS), "user": users, "time": days, "text": texts + texts[:100]})
    return table.with_columns(
        pl.when(pl.col("id") % 97 != 5).then("user"),
        pl.when(pl.col("id") % 89 != 5).then(pl.col("time").dt.to_string("%d/%m/%Y")),
    )


@pytest.fixture
def files(posts, tmp_path):
    posts.write_csv(tmp_path / "posts.csv")
    posts.write_parquet(tmp_path / "posts.parquet", row_group_size=130)
    posts.select("id", title="text").write_csv(tmp_path / "articles.csv")
    posts.select("user", "time", id=pl.col("id") * 7 % 650).write_csv(tmp_path / "reads.csv")
    return tmp_path


@pytest.fixture
def small_lots(monkeypatch):
    def shrink():
        monkeypatch.setattr("masthead.audience.lots.LOT_ROWS", 100)
        monkeypatch.setattr("masthead.audience.portraits.ROWS_A_PART", 50)

    return shrink


@pytest.fixture
def said(caplog):
    """Call it for what was said aloud since the last call."""
    caplog.set_level(logging.INFO, "masthead")

    def since():
        messages = sorted(text for name, _, text in caplog.record_tuples if name == "masthead")
        caplog.clear()
        return messages

    return since


def test_dealt_rows_keep_their_order_and_can_be_taken_back(tmp_path):
    rows = pl.DataFrame({"n": range(10)})
    lots = deal(rows, np.arange(10) % 3 * 2, 6, Spill(tmp_path))
    assert [lot.load()["n"].to_list() for lot in lots] == [[0, 3, 6, 9], [], [1, 4, 7], [], [2, 5, 8], []]
    assert Stacked.of(lots).take(np.array([9, 0, 4, 4, 3]))["n"].to_list() == [8, 0, 1, 1, 9]


@pytest.mark.parametrize("mode", ["list", "map", "suggest"])
def test_hashtags_are_the_same_in_parts(files, topic_model, small_parts, cluster, said, mode):
    options = {"list": {}, "map": {"map": MAP}, "suggest": {"suggest": topic_model}}[mode]
    whole, notes = masthead.hashtags(files / "posts.csv", **options), said()
    small_parts(12_000)
    for how in ({"threads": 2}, {"cluster": cluster}):
        assert_frame_equal(masthead.hashtags(files / "posts.csv", **options, **how), whole, check_exact=True)
        assert said() == notes


def test_hashtags_count_a_user_once_over_all_parts(posts, files, small_parts):
    small_parts()
    under = posts.filter(pl.col("text").str.contains(r"(?i)#t3\b"))
    listed = masthead.hashtags(files / "posts.parquet").filter(hashtag="t3")
    assert listed.rows() == [("t3", len(under), under["user"].drop_nulls().n_unique())]


def test_labelled_pandas_keeps_its_index_over_parts(posts, small_parts):
    frame = posts.to_pandas().set_index("id")
    whole = masthead.hashtags(frame, map=MAP)
    small_parts(12_000)
    assert masthead.hashtags(frame, map=MAP).equals(whole)
    assert whole.index.to_list() == masthead.hashtags(posts, map=MAP)["id"].to_list()


@pytest.mark.parametrize("reads", [False, True])
def test_portraits_are_the_same_however_they_are_run(
    files, topic_model, small_parts, small_lots, cluster, said, monkeypatch, reads
):
    def run(name="posts.csv", **how):
        given = {"posts": files / "articles.csv", "history": files / "reads.csv"}
        options = {"by": "month", "half_life": 20} | (given if reads else {"posts": files / name})
        return masthead.portraits(topic_model, **options, **how)

    at_once, notes = run(), said()
    small_lots()
    monkeypatch.setattr("masthead.audience.summing.RUN_BYTES", 20_000)
    whole = run(threads=1)
    assert_frame_equal(whole, at_once, abs_tol=1e-11, rel_tol=0)
    assert said() == notes
    small_parts(12_000)
    monkeypatch.setattr("masthead.audience.summing.MOST_ROWS_A_TASK", 200)  # the busy user has more
    assert run(cluster=cluster).equals(whole)
    assert said() == notes
    assert run("posts.parquet", threads=2, memory="500MB").equals(whole)


def test_copies_in_different_parts_count_once(topic_model, small_parts, small_lots, monkeypatch, tmp_path):
    text = "Win a seat at the stadium for the tournament final and meet the coach and the striker today"
    texts = [text, f"{text} https://example.org/1", text.upper()] * 100
    pl.DataFrame({"user": ["ann"] * 298 + ["bo"] * 2, "text": texts}).write_csv(tmp_path / "posts.csv")
    small_parts(), small_lots()
    monkeypatch.setattr("masthead.audience.summing.MOST_ROWS_A_TASK", 200)
    table = masthead.portraits(topic_model, tmp_path / "posts.csv")
    assert table.filter(pl.col("posts") > 0).select("user", "interest", "posts").rows() == [
        ("ann", "sport", 1),
        ("bo", "sport", 1),
    ]


def test_numbered_users_match_over_parts_where_not_all_are_whole(topic_model, posts, small_parts):
    rows = posts.select("text", user=pl.when(pl.col("id") == ROWS - 1).then(0.5).otherwise(1.0))
    whole = masthead.portraits(topic_model, rows), masthead.hashtags(rows)
    small_parts(12_000)
    assert masthead.portraits(topic_model, rows).equals(whole[0])
    assert masthead.hashtags(rows).equals(whole[1])


def test_the_report_is_the_same_in_parts(
    cli, files, topic_model_file, small_parts, small_lots, cluster, monkeypatch
):
    monkeypatch.setattr("masthead.reports.audience_users.MOST_USERS", 3)
    whole = cli("portraits", topic_model_file, "posts.csv", "--report", "whole.html").table
    small_parts(12_000), small_lots()
    flags = ["--report", "parts.html", "--cluster", cluster.scheduler.address]
    parts = cli("portraits", topic_model_file, "posts.csv", *flags).table
    assert parts.drop("share").equals(whole.drop("share"))
    assert (files / "parts.html").read_bytes() == (files / "whole.html").read_bytes()


def test_every_column_that_the_model_reads_goes_with_the_post(make_archive, small_parts, small_lots):
    rows = make_archive(300, noise=0.3).with_columns(
        body=pl.col("title").shift(3), desk=pl.col("section").str.head(1), user=pl.int_range(300) % 7
    )
    model = masthead.train(rows, "section", feature="desk")
    small_parts(12_000), small_lots()
    posts = rows.with_columns(pl.col("desk").reverse())
    counted = masthead.portraits(model, posts).filter(pl.col("posts") > 0).select("user", "interest", "posts")
    assert counted["user"].is_sorted()
    assert sorted(counted.rows()) == sorted(model.predict(posts).group_by("user", "predicted").len().rows())
