import pandas as pd
import polars as pl
import pytest

import masthead
from masthead import MastheadError

POSTS = pl.DataFrame(
    {
        "id": ["001", "002", "003", "004", "005", "006", "007", "008"],
        "user": ["ann", "bo", "ann", "cy", "cy", "bo", None, "bo"],
        "text": [
            "What a goal #Rovers #fun",
            "#rovers again #Rovers",
            "#Rovers lose, and so does the #Budget",
            "今天#世界杯#开幕",
            "#Rovers then #Tennis",
            "no sign here",
            "#Budget day",
            None,
        ],
    }
)
MAP = pl.DataFrame(
    {
        "hashtag": ["#Rovers", "Tennis", "#世界杯#", "budget", "fun"],
        "label": ["Sport", "Sport", "Sport", "007", None],
        "label_fine": ["Football", "Tennis", "Football", None, None],
    }
)


def test_hashtags_are_listed_by_use_in_their_commonest_spelling():
    table = masthead.hashtags(POSTS)
    assert table.columns == ["hashtag", "posts", "users"]
    assert table.rows() == [
        ("Rovers", 4, 3),
        ("Budget", 2, 1),
        ("fun", 1, 1),
        ("Tennis", 1, 1),
        ("世界杯", 1, 1),
    ]


def test_without_users_their_count_is_null():
    assert masthead.hashtags(["#a1 #b", "#b"]).rows() == [("b", 2, None), ("a1", 1, None)]


def test_a_map_labels_posts_and_takes_its_hashtags_out(caplog):
    table = masthead.hashtags(POSTS, map=MAP)
    assert table.columns == ["id", "user", "text", "label", "label_fine", "hashtag"]
    assert table.rows() == [
        ("001", "ann", "What a goal #fun", "Sport", "Football", "Rovers"),
        ("002", "bo", "again", "Sport", "Football", "Rovers"),
        ("004", "cy", "今天 开幕", "Sport", "Football", "世界杯"),
        ("005", "cy", "then", "Sport", None, "Rovers"),
        ("007", None, "day", "007", None, "budget"),
    ]
    assert "Left out 1 post whose hashtags disagree" in caplog.text


def test_the_first_column_of_text_is_the_key_whatever_its_name(cli, tmp_path):
    POSTS.write_csv(tmp_path / "posts.csv")
    (tmp_path / "map.csv").write_text("\ufeffn;Topic;Label\n1;tennis;Sport\n2; #BUDGET ;007\n", "utf-8")
    table = cli("hashtags", "posts.csv", "--map", "map.csv").table
    assert table.select("id", "label").rows() == [("003", "007"), ("005", "Sport"), ("007", "007")]


def test_a_hashtag_that_the_map_gives_two_labels_labels_nothing(caplog):
    mapping = pl.DataFrame({"hashtag": ["tennis", "Tennis", "世界杯"], "label": ["a", "b", "c"]})
    assert masthead.hashtags(POSTS, map=mapping)["id"].to_list() == ["004"]
    assert "more than one label to 1 hashtag" in caplog.text


def test_the_hashtag_leaves_every_text_of_the_post():
    posts = pl.DataFrame({"title": ["#Tennis today"], "text": ["More #tennis now"]})
    assert masthead.hashtags(posts, map=MAP).select("title", "text").row(0) == ("today", "More now")


def test_pandas_keeps_its_index_and_is_not_changed():
    posts = pd.DataFrame({"text": ["none", "go #Tennis"]}, index=["x", "y"])
    table = masthead.hashtags(posts, map=MAP)
    assert table[["text", "label"]].to_dict("index") == {"y": {"text": "go", "label": "Sport"}}
    assert posts.to_dict("list") == {"text": ["none", "go #Tennis"]}


def test_posts_without_hashtags_give_empty_tables(topic_model, caplog):
    posts = pl.DataFrame({"text": ["nothing", "here"]})
    assert masthead.hashtags(posts).shape == (0, 3)
    assert masthead.hashtags(posts, suggest=topic_model).is_empty()
    assert masthead.hashtags(posts, map=MAP).shape == (0, 4)
    assert "labels 0 of 2 posts" in caplog.text


def test_a_suggested_map_follows_the_posts_and_serves_as_a_map(topic_model):
    texts = ["striker goal #x1", "league coach #x1", "minister #x1", "senate ballot #x2", "你好 #问候#"]
    draft = masthead.hashtags(texts, suggest=topic_model)
    assert draft.select("hashtag", "label").rows() == [("x1", "sport"), ("x2", "politics"), ("问候", None)]
    assert masthead.hashtags(texts, map=draft)["label"].to_list() == ["sport"] * 3 + ["politics"]


def test_a_column_is_never_replaced():
    posts = POSTS.with_columns(label=pl.lit("mine"))
    with pytest.raises(MastheadError, match="--prefix"):
        masthead.hashtags(posts, map=MAP)
    assert masthead.hashtags(posts, map=MAP, prefix="new_").select("label", "new_label").row(0) == (
        "mine",
        "Sport",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": MAP.drop("label")}, "no column 'label'"),
        ({"map": MAP.drop("hashtag")}, "no column of hashtags"),
        ({"map": MAP.tail(1)}, "has both a hashtag"),
        ({"map": MAP, "suggest": "desk.masthead"}, "one at a time"),
    ],
)
def test_a_bad_map_is_refused(options, message):
    with pytest.raises(MastheadError, match=message):
        masthead.hashtags(POSTS, **options)


def test_the_map_is_never_replaced(cli, tmp_path):
    POSTS.write_csv(tmp_path / "posts.csv")
    MAP.write_csv(tmp_path / "map.csv")
    cli("hashtags", "posts.csv", "--map", "map.csv", "-o", "map.csv", code=2)
    assert pl.read_csv(tmp_path / "map.csv").equals(MAP)


def test_a_plain_dict_serves_as_a_map():
    table = masthead.hashtags(POSTS, map={"#Tennis": "Sport", "世界杯": "Cup"})
    assert table.select("id", "label").rows() == [("004", "Cup"), ("005", "Sport")]
