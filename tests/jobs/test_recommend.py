from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import masthead
from masthead import MastheadError

DAY = datetime(2024, 6, 1)


def pairs(**ids):
    return pl.DataFrame([(user, id) for user, own in ids.items() for id in own], ["user", "id"], orient="row")


@pytest.fixture(scope="module")
def articles(make_archive):
    """Ids count from 0, an hour apart: business, politics and sport in turn."""
    return make_archive(150, dated=True).with_columns(id=pl.int_range(pl.len()))


@pytest.mark.parametrize("columns", [["title"], ["title", "section"]])
def test_readers_get_unread_articles_of_their_own_taste(articles, columns):
    history = pairs(fan=range(2, 30, 3), voter=range(1, 30, 3))
    table = masthead.recommend(articles.select("id", *columns), history, top=5)
    assert table.columns == ["user", "id", "score", "rank", "because"]
    assert table["rank"].to_list() == [1, 2, 3, 4, 5] * 2
    assert (table["id"] % 3).to_list() == [2] * 5 + [1] * 5
    assert table["id"].min() >= 30
    assert table.filter(user="fan")["score"].is_sorted(descending=True)


def test_scores_of_sections_are_the_roots_of_the_readers_share_less_the_archives():
    articles = pl.DataFrame({"id": range(8), "title": list("甲乙丙丁戊己庚辛"), "section": list("aaaabbcc")})
    table = masthead.recommend(articles, pairs(ann=[0, 1, 2, 4]))
    expected = {3: 0.75**0.5 - 0.5**0.5, 5: 0.0, 6: -0.5, 7: -0.5}
    assert dict(table.select("id", "score").rows()) == pytest.approx(expected, abs=1e-5)
    assert table["because"].to_list() == ["section: a", "section: b", "not read yet", "not read yet"]


def test_no_copy_of_a_read_article_and_one_of_any_other(articles):
    read = "The harbour bridge will close for six weeks from Monday while engineers replace its cables"
    other = "Rare orchids have returned to the valley after twenty years, say the wardens of the reserve"
    texts = [read, read.upper(), f"{read}, officials said", other, other]
    added = pl.DataFrame({"id": range(200, 205), "title": texts})
    table = masthead.recommend(pl.concat([articles.select("id", "title"), added]), pairs(ann=[201]), top=1000)
    assert sorted(table["id"]) == [*range(150), 203]


def test_because_quotes_the_read_that_is_most_alike(articles):
    added = pl.DataFrame({"id": [200, 201], "title": ["长江大桥今日通车", "市民步行游览长江大桥"]})
    table = masthead.recommend(
        pl.concat([articles.select("id", "title"), added]), pairs(ann=[0, 200]), top=100
    )
    assert table.filter(id=201)["because"].item() == "like “长江大桥今日通车”"


def test_a_reader_with_no_history_gets_the_recent_or_else_the_widely_read(articles):
    history = pairs(new=[None], a=[40, 9], b=[40, 9], c=[40])
    undated = masthead.recommend(articles.drop("published"), history, top=2).filter(user="new")
    assert undated.select("id", "because").rows() == [(40, "read by others"), (9, "read by others")]
    daily = articles.with_columns(published=DAY + pl.duration(days="id"))
    dated = masthead.recommend(daily, history, top=3).filter(user="new")
    assert dated.select("id", "because").rows() == [(149, "recent"), (148, "recent"), (147, "recent")]


def test_old_reads_fade(articles):
    old, new = pairs(ann=range(2, 30, 3)), pairs(ann=[1, 4, 7])
    history = pl.concat([old.with_columns(time=DAY), new.with_columns(time=DAY + timedelta(60))])
    assert set(masthead.recommend(articles, history, half_life=5)["id"] % 3) == {1}
    assert set(masthead.recommend(articles, history, half_life=5000)["id"] % 3) == {2}


def test_a_feature_counts_as_the_section_does(articles):
    tagged = articles.select("id", "title", region=pl.format("r{}", pl.col("id") % 10))
    table = masthead.recommend(tagged, pairs(ann=range(3, 100, 10)), feature="region", top=3)
    assert set(table["id"] % 10) == {3}
    assert table["because"].str.starts_with("region: r3").all()


def test_every_candidate_is_ranked_and_no_other(articles):
    candidates = pairs(fan=[60, 2, 999, 62, 62], stranger=[5])
    table = masthead.recommend(articles, pairs(fan=[2, 5, 8], idle=[1]), candidates=candidates)
    assert table.select("user", "id", "rank").rows() == [
        *[("fan", 62, 1), ("fan", 60, 2), ("fan", 2, 3), ("fan", 999, 4)],
        ("stranger", 5, 1),
    ]
    assert table["because"][2:4].to_list() == ["already read", "not among the articles"]


def test_the_order_of_rows_and_the_threads_change_nothing(articles):
    chance = np.random.default_rng(0)
    history = pl.DataFrame({"user": chance.integers(2500, size=9000), "id": chance.integers(150, size=9000)})
    table = masthead.recommend(articles, history, threads=1)
    assert table.equals(masthead.recommend(articles.reverse(), history.reverse(), threads=2))
    assert table.join(history, on=["user", "id"]).is_empty()
    assert len(table) == 10 * history["user"].n_unique()


def test_the_search_finds_nearly_what_scoring_every_article_finds():
    chance = np.random.default_rng(0)
    words = ["".join(chance.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(1500)]
    titles = [" ".join(chance.choice(words, 9)) for _ in range(2000)]
    articles = pl.DataFrame(
        {"id": range(2000), "title": titles, "section": chance.choice(list("abcd"), 2000)}
    )
    history = pl.DataFrame({"user": np.arange(20).repeat(6), "id": chance.integers(2000, size=120)})
    everything = history.select("user").unique().join(articles.select("id"), how="cross")
    exact = masthead.recommend(articles, history, candidates=everything, top=10)
    assert len(masthead.recommend(articles, history).join(exact, on=["user", "id", "score"])) >= 190


def test_files_keep_ids_as_typed_and_an_empty_history_serves(cli, tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,title\n007,Cup final tonight\n7,Tax bill\n08,Cup final report\n9,\n", "utf-8"
    )
    (tmp_path / "h.csv").write_text("id,reader,article_id\n1,01,007\n", "utf-8")
    (tmp_path / "none.csv").write_text("user,id\n", "utf-8")
    table = cli("recommend", "a.csv", "--history", "h.csv").table
    assert table.select("user", "id").row(0) == ("01", "08")
    assert sorted(table["id"]) == ["08", "7", "9"]
    assert len(cli("recommend", "a.csv", "--history", "none.csv", "--candidates", "h.csv").table) == 1


def test_pandas_comes_back():
    articles = pd.DataFrame({"id": [1, 2], "title": ["Cup final", "Tax bill"]})
    assert masthead.recommend(articles, pd.DataFrame({"user": ["a"], "id": [1.0]}))["id"].tolist() == [2]


def test_a_reader_of_everything_gets_nothing(articles):
    assert masthead.recommend(articles.head(3), pairs(ann=[0, 1, 2])).is_empty()


@pytest.mark.parametrize(
    ("dropped", "history", "options", "message"),
    [
        (["id"], pairs(ann=[1]), {}, "--id"),
        ([], pairs(ann=["x1"]), {}, "'x1'"),
        ([], pairs(ann=[1]).drop("user"), {}, "--user"),
        ([], pairs(ann=[1]).head(0), {}, "no users"),
        ([], pairs(ann=[1]), {"top": 0}, "--top"),
        ([], pairs(ann=[1]), {"feature": "regoin"}, "regoin"),
        ([], pairs(ann=[1]), {"time": "whne"}, "whne"),
    ],
)
def test_bad_input_names_its_remedy(articles, dropped, history, options, message):
    with pytest.raises(MastheadError, match=message):
        masthead.recommend(articles.drop(dropped), history, **options)


def test_other_forms_of_a_word_match(articles):
    added = pl.DataFrame({"id": [200, 201], "title": ["Poplave v Ljubljani", "Ljubljana po poplavah"]})
    both = pl.concat([articles.select("id", "title"), added])
    assert masthead.recommend(both, pairs(ana=[200]), top=1)["id"].to_list() == [201]


def test_ids_and_users_that_pandas_saved_with_a_point_still_match(articles):
    history = pl.DataFrame({"user": [7, 7, 8], "id": [2, 5, 1]})
    offers = pl.DataFrame({"user": [7, 7, 8, 8], "id": [10, 11, 10, 11]})
    saved = history.cast(pl.Float64).cast(pl.String)
    assert saved.row(0) == ("7.0", "2.0")
    table = masthead.recommend(articles, saved, candidates=offers, top=1)
    assert table.select("user", "id").rows() == [(7, 11), (8, 10)]
    assert table.equals(masthead.recommend(articles, history, candidates=offers, top=1))
