"""The bundled sample has the properties that the demo's jobs rely on."""

from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import combinations

import polars as pl
import pytest

SECTIONS = {"Politics", "Business", "Sport", "Culture", "Science", "Health"}
TEXT = pl.concat_str("headline", "body", separator=" ").str.to_lowercase()


def read(name):
    return pl.read_csv((files("masthead") / "sample" / name).read_bytes(), try_parse_dates=True)


@pytest.fixture(scope="module")
def stories():
    return read("stories.csv")


@pytest.fixture(scope="module")
def reads(stories):
    return read("readers.csv").join(stories, on="id", how="left")


def share_of_span(stories, time):
    first, last = stories["published"].min(), stories["published"].max()
    return (time - first) / (last - first)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("stories.csv", "id, published, outlet, authors, section, headline, body, lean, images, comments"),
        ("readers.csv", "user, id, time"),
        ("posts.csv", "id, time, user, text"),
        ("hashtags.csv", "hashtag, label, label_fine"),
    ],
)
def test_files_have_their_documented_columns_and_only_sections_are_missing(name, columns):
    table = read(name)
    assert table.columns == columns.split(", ")
    assert f"`{columns}`" in (files("masthead") / "sample" / "README.md").read_text(encoding="utf-8")
    assert {column.name for column in table if column.has_nulls()} <= {"section"}


def test_stories_are_short_and_span_a_year_in_order(stories):
    assert 400 <= stories.height <= 440
    assert stories["id"].is_unique().all()
    assert stories["body"].str.count_matches(r"\S+").is_between(20, 35).all()
    published = stories["published"]
    assert published.dtype.time_zone is not None
    assert published.is_sorted()
    assert set(published.dt.strftime("%Y-%m")) == {f"2025-{month:02}" for month in range(1, 13)}


def test_six_uneven_sections_leave_a_few_stories_untagged(stories):
    sizes = stories["section"].drop_nulls().value_counts()
    assert set(sizes["section"]) == SECTIONS
    assert 40 <= sizes["count"].min() < sizes["count"].max() / 1.5
    assert 3 <= stories["section"].null_count() <= 10


def test_each_lean_has_three_outlets_of_its_own(stories):
    outlets = stories.select("outlet", "lean").unique()
    assert outlets["outlet"].is_unique().all()
    assert dict(outlets["lean"].value_counts().rows()) == {"left": 3, "center": 3, "right": 3}


def test_a_few_stories_share_a_byline(stories):
    authors = stories["authors"].str.split("; ")
    assert len({name for names in authors.to_list() for name in names}) == 14
    assert 5 <= (authors.list.len() == 2).sum() <= 40


def test_comments_are_heavy_tailed_with_some_zeros(stories):
    comments = stories["comments"]
    assert comments.min() == 0
    assert (comments == 0).sum() >= 5
    assert comments.mean() > 1.5 * comments.median()
    assert comments.max() > 10 * comments.median()


def test_twenty_stories_are_copied_by_another_outlet_within_a_day(stories):
    rows = stories.with_columns(text=TEXT).to_dicts()
    for row in rows:
        row["words"] = set(row["text"].split())
    copies = [
        (first, later)
        for first, later in combinations(rows, 2)
        if len(first["words"] & later["words"]) > 0.5 * len(first["words"] | later["words"])
    ]
    assert len(copies) == 20
    assert sum(first["text"] == later["text"] for first, later in copies) == 9
    for first, later in copies:
        assert first["outlet"] != later["outlet"]
        assert timedelta(0) < later["published"] - first["published"] < timedelta(days=1)


@pytest.mark.parametrize("word", ["gridpass", "brackfever", "issaly", "moonharrow"])
def test_new_words_appear_only_in_the_last_fifth_and_in_several_outlets(stories, word):
    found = stories.filter(TEXT.str.contains(word))
    assert found["body"].n_unique() >= 6
    assert found["outlet"].n_unique() >= 4
    assert share_of_span(stories, found["published"].min()) > 0.8


@pytest.mark.parametrize("word", ["ferrygate", "oddny"])
def test_fading_words_are_gone_after_the_first_third(stories, word):
    found = stories.filter(TEXT.str.contains(word))
    assert found.height >= 6
    assert share_of_span(stories, found["published"].max()) < 1 / 3


def test_forty_readers_read_known_stories_once_and_after_publication(reads):
    assert set(reads["user"]) == {f"reader-{number:02}" for number in range(1, 41)}
    assert not reads["published"].has_nulls()
    assert (reads["time"] > reads["published"]).all()
    assert reads.select("user", "id").is_unique().all()


def test_readers_favour_two_sections_at_most_and_a_few_change_taste(reads):
    halves = (
        reads.drop_nulls("section")
        .group_by("user", "section", late=pl.col("published") >= datetime(2025, 7, 1, tzinfo=UTC))
        .len()
        .sort("len", "section", descending=True)
        .group_by("user", "late")
        .agg(favourite=pl.first("section"), top_two=pl.col("len").head(2).sum() / pl.sum("len"))
    )
    assert halves["top_two"].mean() > 0.8
    favourites = halves.filter(pl.col("user").is_in(["reader-08", "reader-09"]))
    assert favourites.select("user", "favourite").n_unique() == 4


def test_most_posts_have_a_hashtag_and_the_map_covers_them_all(reads):
    posts, hashtags = read("posts.csv"), read("hashtags.csv")
    assert posts.height == posts["id"].n_unique() == 120
    assert posts["user"].n_unique() == 15
    assert set(posts["user"]) <= set(reads["user"])
    assert posts["text"].str.contains(r"#\p{Han}+#").sum() >= 15
    tags = posts["text"].str.to_lowercase().str.extract_all(r"#\p{Han}+#|#[a-z]+").to_list()
    assert 0.75 < sum(map(bool, tags)) / posts.height < 1
    used = {tag.strip("#") for found in tags for tag in found}
    assert sorted(used) == sorted(hashtags["hashtag"].str.to_lowercase())


def test_each_fine_interest_lies_under_one_section():
    labels = read("hashtags.csv").select("label", "label_fine").unique()
    assert set(labels["label"]) == SECTIONS
    assert labels["label_fine"].is_unique().all()
