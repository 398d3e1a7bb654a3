from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import masthead
from masthead import MastheadError

SECTIONS = ["business", "politics", "sport"]
DAY = datetime(2024, 1, 1)


@pytest.fixture(scope="module")
def titles(make_archive):
    """Forty unseen titles of each section."""
    fresh = make_archive(120, seed=5)
    return {name: fresh.filter(section=name)["title"].to_list() for name in SECTIONS}


@pytest.fixture(scope="module")
def posts(titles):
    """Ann moves from sport to politics, Bo keeps to business, and Cy has one post."""
    rows = [("ann", text, DAY + timedelta(day)) for day, text in enumerate(titles["sport"][:20])]
    rows += [("ann", text, DAY + timedelta(100 + day)) for day, text in enumerate(titles["politics"][:10])]
    rows += [("bo", text, DAY) for text in titles["business"][:30]] + [("cy", titles["business"][35], DAY)]
    return pl.DataFrame(rows, ["user", "text", "time"], orient="row")


def shares(table, user, **where):
    return dict(table.filter(user=user, **where).select("interest", "share").rows())


def test_shares_are_summed_probabilities_and_two_posts_of_the_average(make_archive, posts):
    model = masthead.train(make_archive(noise=0.4), "section")
    answers = model.predict(posts, probabilities=True)
    by_user = answers.group_by("user").agg(pl.col(f"p_{name}").sum() for name in SECTIONS).sort("user")
    sums, counts = by_user.drop("user").to_numpy(), np.array([[30], [30], [1]])
    average = (sums / (counts + 2)).sum(axis=0)
    expected = (sums + 2 * average / average.sum()) / (counts + 2)

    table = masthead.portraits(model, posts)
    assert table.columns == ["user", "interest", "subinterest", "share", "posts"]
    assert table["subinterest"].null_count() == 9
    assert table.sort("user", "interest")["share"].to_numpy() == pytest.approx(expected.ravel(), abs=1e-3)
    counted = table.filter(pl.col("posts") > 0).select("user", "interest", "posts")
    assert sorted(counted.rows()) == sorted(answers.group_by("user", "predicted").len().rows())


def test_few_posts_are_pulled_toward_the_average(topic_model, posts):
    table = masthead.portraits(topic_model, posts)
    assert shares(table, "bo")["business"] > 0.9
    assert 0.5 < shares(table, "cy")["business"] < 0.75
    assert table.filter(user="ann")["interest"].to_list() == ["sport", "politics", "business"]


def test_copies_count_once_for_each_user(topic_model, posts):
    spam = "Win a seat at the stadium for the tournament final and meet the coach and the striker today"
    once = pl.concat([posts, pl.DataFrame({"user": ["bo", "cy"], "text": spam, "time": DAY})])
    again = [spam, spam.upper(), f"{spam} https://example.org/1"] * 10
    flood = pl.concat([once, pl.DataFrame({"user": "bo", "text": again, "time": DAY + timedelta(1)})])
    table = masthead.portraits(topic_model, flood)
    assert_frame_equal(table, masthead.portraits(topic_model, once))
    assert table.filter(interest="sport")["posts"].to_list() == [20, 1, 1]


def test_posts_that_cannot_be_placed_are_counted_and_change_nothing(topic_model, posts, caplog):
    texts = [None, " ", "Привет всем", "สวัสดี", "goal"]
    odd = pl.DataFrame({"user": ["ann", "bo", "bo", "dee", " "], "text": texts, "time": DAY})
    table = masthead.portraits(topic_model, pl.concat([posts, odd]))
    assert_frame_equal(table, masthead.portraits(topic_model, posts))
    assert "4 posts that the model cannot place, and so 1 user" in caplog.text
    assert "1 row of the table with no user" in caplog.text


def test_min_confidence_leaves_out_what_predict_would_withhold(topic_model):
    posts = pl.DataFrame(
        {"user": "ann", "text": ["goal striker league", "kada lofe", "goal bank", "senate mayor"]}
    )
    answered = topic_model.predict(posts, min_confidence=0.9)["predicted"].count()
    assert masthead.portraits(topic_model, posts, min_confidence=0.9)["posts"].sum() == answered < 4


def test_a_post_one_half_life_older_counts_half(topic_model, titles):
    texts = [titles["sport"][0], titles["business"][0]]
    posts = pl.DataFrame({"user": "ann", "text": texts, "time": [DAY, DAY + timedelta(30)]})
    old, new = topic_model.predict(texts, probabilities=True)["p_sport"]
    # A lone user is the average, so nothing pulls.
    table = masthead.portraits(topic_model, posts, half_life=30)
    assert shares(table, "ann")["sport"] == pytest.approx((old / 2 + new) / 1.5, abs=1e-3)


def test_a_short_half_life_keeps_the_portrait_of_a_user_who_has_gone_quiet(topic_model, posts):
    late = pl.DataFrame({"user": "bo", "text": ["Привет всем"], "time": DAY + timedelta(5000)})
    table = masthead.portraits(topic_model, pl.concat([posts, late]), half_life=3)
    assert shares(table, "bo")["business"] > 0.9
    assert shares(table, "ann")["politics"] > 0.75


def test_by_month_shows_interests_moving(topic_model, posts):
    table = masthead.portraits(topic_model, posts, by="month")
    months = table.group_by("user", "period", maintain_order=True).agg(pl.first("interest"), pl.sum("share"))
    assert months.drop("share").rows() == [
        ("ann", "2024-01", "sport"),
        ("ann", "2024-04", "politics"),
        ("bo", "2024-01", "business"),
        ("cy", "2024-01", "business"),
    ]
    assert months["share"].to_list() == pytest.approx([1] * 4)


def test_months_are_the_publishers_own(topic_model):
    posts = pl.DataFrame(
        {"user": "ann", "text": ["goal", "bank"], "time": ["2024-02-01T00:30:00+08:00", None]}
    )
    assert set(masthead.portraits(topic_model, posts, by="month")["period"]) == {"2024-02"}


def test_two_levels_give_subinterests_and_none_under_a_label_without_children(make_archive, posts):
    fine = (
        pl.when(pl.col("title").str.contains("(?i)goal|striker"))
        .then(pl.lit("ball"))
        .otherwise(pl.lit("rest"))
    )
    archive = make_archive().with_columns(fine=pl.when(section="sport").then(fine))
    table = masthead.portraits(masthead.train(archive, ["section", "fine"]), posts).filter(user="ann")
    balls = posts.head(20)["text"].str.contains("(?i)goal|striker").sum()
    assert set(table.select("interest", "subinterest", "posts").rows()) == {
        ("sport", "ball", balls),
        ("sport", "rest", 20 - balls),
        ("politics", None, 10),
        ("business", None, 0),
    }
    assert table["share"].sum() == pytest.approx(1)


def test_a_model_of_several_tags_still_gives_shares_that_sum_to_one(make_archive, posts):
    archive = make_archive().with_columns(tags=pl.concat_list("section", pl.lit("news")))
    table = masthead.portraits(masthead.train(archive.drop("section"), "tags"), posts)
    assert sum(shares(table, "bo").values()) == pytest.approx(1)
    assert shares(table, "bo")["business"] > 10 * shares(table, "bo")["sport"]


def test_a_model_of_articles_reads_posts(make_archive, posts):
    model = masthead.train(make_archive().with_columns(body=pl.col("title") + " today"), "section")
    assert shares(masthead.portraits(model, posts), "bo")["business"] > 0.9


def test_a_history_gives_what_the_same_texts_give_as_posts(topic_model, posts, caplog):
    articles = posts.select(title="text").with_row_index("id")
    reads = posts.with_row_index("id").select("user", pl.col("id").cast(pl.String), "time")
    history = pl.concat([reads, reads.head(5), reads.head(1).with_columns(id=pl.lit("gone"))])
    table = masthead.portraits(topic_model, articles, history=history, half_life=50)
    assert_frame_equal(table, masthead.portraits(topic_model, posts, half_life=50), abs_tol=1e-6)
    assert "'gone'" in caplog.text


def test_neither_threads_nor_chunks_mix_users_up(topic_model, make_archive):
    stories = make_archive(30_000, seed=9)
    posts = stories.select(
        text="title", user=pl.col("section") + (pl.int_range(pl.len()) % 7).cast(pl.String)
    )
    table = masthead.portraits(topic_model, posts, threads=2)
    assert table.equals(masthead.portraits(topic_model, posts, threads=1))
    own = table.filter(pl.col("user").str.starts_with(pl.col("interest")))
    assert len(own) == 21
    assert own["share"].min() > 0.95


def test_pandas_comes_back_and_is_not_changed(topic_model):
    posts = pd.DataFrame({"user": [7.0, None], "text": ["goal striker", "bank"]})
    table = masthead.portraits(topic_model, posts)
    assert table.loc[0, ["user", "interest"]].tolist() == [7, "sport"]
    assert list(posts) == ["user", "text"]


def test_the_command_keeps_ids_as_typed(cli, topic_model_file):
    posts = 'who,text\n007,"goal\nstriker"\n7,bank profit\n'
    table = cli("portraits", topic_model_file, "-", "--user", "who", stdin=posts).table
    assert table.filter(posts="1").select("user", "interest").rows() == [("007", "sport"), ("7", "business")]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda posts: posts.drop("user"), {}, "--user"),
        (lambda posts: posts.drop("time"), {"by": "month"}, "--time"),
        (lambda posts: posts.drop("time"), {"half_life": 3}, "--time"),
        (lambda posts: posts, {"half_life": 0}, "above 0"),
        (lambda posts: posts, {"half_life": float("nan")}, "above 0"),
        (lambda posts: posts, {"by": "week"}, "month"),
        (lambda posts: posts.head(0), {}, "no rows"),
        (lambda posts: posts.with_columns(text=pl.lit("Привет")), {}, "none of these posts"),
        (lambda posts: posts, {"history": pl.DataFrame({"user": ["a"], "id": ["b"]})}, "--id"),
    ],
)
def test_bad_input_names_its_remedy(topic_model, posts, change, options, message):
    with pytest.raises(MastheadError, match=message):
        masthead.portraits(topic_model, change(posts), **options)


def test_a_table_that_outgrows_the_memory_must_be_taken_in_parts(topic_model, posts, monkeypatch):
    monkeypatch.setattr("masthead.jobs.portraits.ROOM_A_ROW", 10**9)
    with pytest.raises(MastheadError, match=r"Without on_part, this table of 9 rows needs about 9\.0 GB"):
        masthead.portraits(topic_model, posts, memory="8GB")
    parts = []
    assert masthead.portraits(topic_model, posts, memory="8GB", on_part=parts.append) is None
    assert sum(map(len, parts)) == 9
