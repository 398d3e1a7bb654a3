import logging
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.tasks.count import Count, forecast
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Asking, Choices

FILLERS = [a + b + c for a in ("ka", "lo", "mu", "ne", "pi", "zo") for b in "dfhrvw" for c in "aeiouy"]
START = datetime(2021, 1, 1)
ANSWERS = ["expected", "median", "low", "high", "p_busy"]


def newsroom(rows=2000, seed=0, *, first=0, level=10.0, shape=3.0):
    """Stories six hours apart. `mean` is the truth: `scandal` makes it 4 times as high, politics 3 times."""
    random = np.random.default_rng(seed)
    scandal, politics = random.random(rows) < 0.2, random.random(rows) < 0.3
    mean = level * np.where(scandal, 4, 1) * np.where(politics, 3, 1)
    words = random.choice(FILLERS, (rows, 5))
    return pl.DataFrame(
        {
            "title": [
                " ".join([*own[:3], *["scandal"] * int(hot), *own[3:]])
                for own, hot in zip(words, scandal, strict=True)
            ],
            "section": np.where(politics, "Politics", random.choice(["Arts", "Science"], rows)),
            "authors": random.choice(["A. B.", "C. D.", "E. F."], rows),
            "published": [START + timedelta(hours=6 * (first + row)) for row in range(rows)],
            "comments": random.poisson(mean * random.gamma(shape, 1 / shape, rows)),
            "mean": mean,
        }
    )


def with_zigzag(stories):
    """An effect of `reach` that is too fine for the linear model's steps, so that trees must find it."""
    reach = np.random.default_rng(len(stories)).uniform(130, 180, len(stories))
    factor = pl.Series(np.where(reach > 155, 4, 1))
    return stories.with_columns(pl.col("comments", "mean") * factor, reach=reach)


def rmse(forecasts, counts):
    return float(np.sqrt(np.mean((np.asarray(forecasts) - np.asarray(counts)) ** 2)))


def assert_ordered(answers):
    expected, median, low, high, p_busy = answers.select(ANSWERS).to_numpy().T
    assert ((low >= 0) & (low <= median) & (median <= high) & (expected >= 0)).all()
    assert ((p_busy >= 0) & (p_busy <= 1)).all()


@pytest.fixture(scope="module")
def model():
    return masthead.train(newsroom(), "comments")


@pytest.fixture(scope="module")
def later(model):
    return model.predict(newsroom(seed=1, first=2000), explain=True)


@pytest.fixture(scope="module")
def model_with_trees():
    return masthead.train(with_zigzag(newsroom()), "comments", feature="reach")


def test_forecasts_come_close_to_the_best_possible(later):
    assert rmse(later["expected"], later["comments"]) < 1.1 * rmse(later["mean"], later["comments"])
    assert later["expected"].mean() == pytest.approx(later["mean"].mean(), rel=0.12)
    assert_ordered(later)


def test_the_median_the_range_and_the_chance_mean_what_they_say(model, later):
    counts = later["comments"]
    assert (counts < later["median"]).mean() == pytest.approx(0.5, abs=0.07)
    assert counts.is_between(later["low"], later["high"]).mean() == pytest.approx(0.8, abs=0.05)
    assert model.task.busy == newsroom()["comments"].head(-12).tail(198).quantile(0.9, "higher")
    for _, rows in later.group_by("mean"):
        busy = (rows["comments"] >= model.task.busy).mean()
        assert rows["p_busy"].mean() == pytest.approx(busy, abs=0.12)


def test_busy_can_be_set_when_predicting(model):
    stories = newsroom(500, seed=1, first=2000)
    chances = [model.predict(stories, busy=least)["p_busy"].to_numpy() for least in (0, 10, 100, 10**6)]
    assert (chances[0] == 1).all()
    assert (np.diff(chances, axis=0) <= 0).all()
    assert chances[1].mean() == pytest.approx((stories["comments"] >= 10).mean(), abs=0.07)
    assert chances[3].max() < 1e-6


def test_explanations_are_the_words_and_facts_that_matter(later):
    reasons = later.with_columns(pl.col("because").str.split(", "))
    for title, section, mean, because in reasons.select("title", "section", "mean", "because").rows():
        words = [reason for reason in because if " " not in reason and not reason.endswith("day")]
        assert set(words) <= set(title.split())
        if mean == 120:
            assert {"scandal", f"section {section}"} <= set(because)


def test_explanations_leave_out_words_like_the_but_not_acronyms():
    stories = newsroom(600)
    stories = stories.with_columns(pl.col("title").str.replace("scandal", "the scandal is in US"))
    answer = masthead.train(stories, "comments").predict(say="The scandal is in US", explain=True)
    assert set(answer["because"][0].split(", ")) & {"The", "scandal", "is", "in", "US"} == {"scandal", "US"}


def test_importances_are_shares_by_readable_name(model):
    shares = model.predictor.importances()
    assert set(list(shares)[:2]) == {"words", "section"}
    assert sum(shares.values()) == pytest.approx(1)


def test_trees_find_what_the_linear_model_cannot(model_with_trees):
    answers = model_with_trees.predict(with_zigzag(newsroom(1000, seed=1, first=2000)), explain=True)
    assert rmse(answers["expected"], answers["comments"]) < 1.2 * rmse(answers["mean"], answers["comments"])
    assert answers.filter(pl.col("mean") == 480)["because"].str.contains(r"reach 1\d\d").all()


def test_unseen_names_and_missing_facts_still_get_a_forecast(model):
    stories = pl.DataFrame(
        {
            "title": ["kada scandal lodo", "kada lodo", "全新的文字", None],
            "section": ["Gardening", None, "Arts", "Arts"],
            "authors": ["Z. Z.", None, "", "A. B."],
            "published": [None] * 4,
        }
    )
    answers = model.predict(stories, explain=True)
    assert_ordered(answers[:3])
    assert answers["expected"][0] > 2 * answers["expected"][1]
    assert answers["note"].to_list() == [None, None, None, "no text"]
    assert answers["expected"][3] is None


def test_a_bare_text_is_forecast_as_in_the_usual_section(model):
    quiet, busy = model.predict(say=["kada lodo mufe nehi pivo", "kada lodo mufe scandal nehi pivo"])[
        "expected"
    ]
    assert 10 < quiet < 25
    assert 35 < busy < 100


def test_a_saved_model_forecasts_alike_without_xgboost_and_holds_no_text(model_with_trees, tmp_path, python):
    model_with_trees.save(tmp_path / "desk.masthead")
    script = (
        "import sys, masthead; print(masthead.load('desk.masthead').predict(say='kada scandal', explain=True)"
        "['expected'][0], 'xgboost' in sys.modules)"
    )
    expected = model_with_trees.predict(say="kada scandal")["expected"][0]
    assert python("-c", script).out.split() == [str(expected), "False"]
    saved = (tmp_path / "desk.masthead").read_bytes()
    assert not any(title.encode() in saved for title in newsroom()["title"])


def test_threads_change_nothing():
    stories = with_zigzag(newsroom(600))
    one, two = (masthead.train(stories, "comments", feature="reach", threads=threads) for threads in (1, 2))
    assert one.predictor.correction is not None
    assert one.predict(stories, explain=True).equals(two.predict(stories, explain=True))


def test_a_drifting_level_is_followed():
    level = np.geomspace(2, 60, 2000)
    model = masthead.train(newsroom(level=level), "comments")
    answers = model.predict(newsroom(300, seed=1, first=2000, level=60))
    assert answers["expected"].mean() == pytest.approx(answers["mean"].mean(), rel=0.2)
    baseline = model.evaluation.baseline
    assert baseline["recent_mean_rmse"] < baseline["rmse"]
    assert f"{baseline['recent_mean_rmse']:.1f} for always giving the recent mean" in model.evaluation.verdict


def test_mostly_zeros_give_a_median_of_zero_and_a_positive_mean():
    model = masthead.train(newsroom(level=0.3, shape=0.2), "comments")
    answers = model.predict(newsroom(seed=1, first=2000, level=0.3, shape=0.2))
    quiet = answers.filter(pl.col("mean") == 0.3)
    assert (quiet["median"] == 0).all()
    assert quiet["expected"].min() > 0
    assert rmse(answers["expected"], answers["comments"]) < answers["comments"].std()
    assert_ordered(answers)


@pytest.mark.parametrize("row", [1500, 1980])
def test_one_huge_count_does_not_sway_the_forecasts(row):
    stories = newsroom()
    stories[row, "comments"] = 10**6
    answers = masthead.train(stories, "comments").predict(newsroom(300, seed=1, first=2000))
    assert (answers["comments"] < answers["median"]).mean() == pytest.approx(0.5, abs=0.12)
    assert answers["expected"].mean() < 1.5 * answers["mean"].mean()
    assert answers["comments"].is_between(answers["low"], answers["high"]).mean() > 0.7


@pytest.mark.parametrize("times", ["none", "some", "one day"])
def test_archives_with_few_or_no_times_are_learnt(times):
    stories = newsroom(1200)
    stories = {
        "none": stories.drop("published"),
        "some": stories.with_columns(pl.when(pl.int_range(1200) % 3 > 0).then("published")),
        "one day": stories.with_columns(published=START, collected=START + timedelta(days=30)),
    }[times]
    answers = masthead.train(stories, "comments").predict(newsroom(500, seed=1, first=2000))
    assert rmse(answers["expected"], answers["comments"]) < 1.2 * rmse(answers["mean"], answers["comments"])


@pytest.mark.parametrize("rows", [2, 3, 12, 60])
def test_a_tiny_archive_trains(rows):
    model = masthead.train(newsroom(rows), "comments", settle=0)
    assert_ordered(model.predict(newsroom(5, seed=1), explain=True))


@pytest.mark.parametrize("dated", [True, False])
def test_shuffled_counts_give_no_skill(dated):
    stories = newsroom().with_columns(pl.col("comments").shuffle(seed=1))
    evaluation = masthead.train(stories if dated else stories.drop("published"), "comments").evaluation
    assert not evaluation.beats_baseline
    assert abs(evaluation.metrics["spearman"] or 0) < 0.12
    assert evaluation.metrics["rmse"] == pytest.approx(evaluation.baseline["rmse"], rel=0.03)


def test_columns_known_only_later_change_nothing(model):
    stories = newsroom().with_columns(after_views=pl.col("comments") * 50, after_rank=-pl.col("comments"))
    fresh = newsroom(50, seed=1, first=2000)
    assert masthead.train(stories, "comments").predict(fresh).equals(model.predict(fresh))


def test_the_counts_of_test_rows_change_no_forecast():
    stories = newsroom(800).with_columns(split=pl.Series(["train"] * 600 + ["test"] * 200))
    changed = stories.with_columns(pl.col("comments") + 500 * (pl.col("split") == "test"))
    first, second = (
        masthead.train(each, "comments", split="split").predict(stories) for each in (stories, changed)
    )
    assert first.equals(second)


def test_unfinished_counts_do_not_teach_that_stories_are_quiet(model, caplog):
    young = pl.int_range(2000) >= 1988
    with caplog.at_level(logging.WARNING):
        other = masthead.train(newsroom().with_columns(pl.col("comments") * ~young), "comments")
    assert "Left out 12 rows counted less than 3 days after publication" in caplog.text
    assert other.predict(say="kada lodo").equals(model.predict(say="kada lodo"))


def test_a_count_is_finished_when_it_was_collected_late_enough():
    waited = pl.duration(days=pl.when(pl.int_range(300) % 3 == 0).then(1).otherwise(5))
    stories = newsroom(300).with_columns(collected=pl.col("published") + waited)
    assert masthead.train(stories, "comments").evaluation.training_rows == 200
    assert masthead.train(stories, "comments", settle=1).evaluation.training_rows == 300
    with pytest.raises(MastheadError, match="--settle"):
        masthead.train(stories, "comments", settle=6)


def test_a_date_in_the_far_future_finishes_no_count():
    stories = newsroom(300)
    stories[0, "published"] = datetime(2099, 1, 1)
    assert masthead.train(stories, "comments").evaluation.training_rows == 300 - 12 - 1


def test_the_command_line_trains_and_predicts(cli):
    newsroom(300).drop("mean").write_csv("archive.csv")
    result = cli("train", "archive.csv", "--target", "comments", "-o", "desk.masthead", "--json").json
    assert (result["task"], result["holdout"]) == ("count", "time")
    assert list(result["metrics"]) == ["rmse", "mae", "spearman", "coverage"]
    assert {*result["metrics"], "recent_mean_rmse", "median_mae"} <= set(result["baseline"])
    assert set(ANSWERS) < set(cli("predict", "desk.masthead", "--say", "kada scandal").table.columns)
    assert "is for labels" in cli("predict", "desk.masthead", "--say", "kada", "--probabilities", code=2).err


@pytest.mark.parametrize(
    "name", ["comments", "numComments", "n_komentarjev", "评论数", "댓글 수", "Комментарии", "replies"]
)
def test_numbers_named_like_comments_are_a_count(name):
    assert Count.claims(pl.Series(name, ["3", "0", None]))
    assert not Count.claims(pl.Series(name, ["great", "awful"]))


@pytest.mark.parametrize("name", ["label", "comment_id", "hasComments", "recommended"])
def test_other_numbers_are_not(name):
    assert not Count.claims(pl.Series(name, [1, 0]))


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["1,200", "7", "", "n/a"], [1200, 7, None, None]),
        (["1.200", "7", "1500", "2.000.000"], [1200, 7, 1500, 2_000_000]),
        (["1 200", "1,200"], [1200, 1200]),
        (["1.200", "0.5"], [1.2, 0.5]),
        (["12.000", "0.000", "3.000"], [12, 0, 3]),
    ],
)
def test_counts_are_read_as_people_write_them(cells, counts):
    assert Count.read_target(pl.Series("comments", cells)).to_list() == counts


@pytest.mark.parametrize(
    ("cells", "message"), [([3, -1], "row 2: -1 is negative"), (["3", "many"], "'many'")]
)
def test_what_is_no_count_is_refused(cells, message):
    with pytest.raises(MastheadError, match=message):
        Count.read_target(pl.Series("comments", cells))


def test_equal_counts_are_refused():
    with pytest.raises(MastheadError, match="Every count in 'comments' is 0"):
        masthead.train(newsroom(50).with_columns(comments=0), "comments")


@pytest.mark.parametrize("given", ["mean", "median"])
def test_a_point_forecast_gets_its_whole_distribution(given):
    random = np.random.default_rng(0)
    means = random.choice([100.0, 1000.0], 20_000)
    stories = pl.DataFrame({ALL_TEXT: ["story"] * len(means)})
    rows = Labelled.of(stories, pl.Series("comments", random.exponential(means).round()), Work())
    outputs = forecast(stories, **{given: means * (1 if given == "mean" else np.log(2))})
    answers = Count.of(rows, Choices()).calibrated(outputs, rows).answers(outputs, Asking(busy=1000))
    exponential = [1000, 1000 * np.log(2), -1000 * np.log(0.9), 1000 * np.log(10), np.exp(-1)]
    assert answers.filter(means == 1000).select(ANSWERS).row(0) == pytest.approx(exponential, rel=0.12)
