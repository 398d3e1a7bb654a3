import random
import zipfile
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.errors import MastheadError
from masthead.features.views import side_by_side

FILLER = [f"k{a}{b}{c}z" for a in "aeiou" for b in "dfhrvw" for c in "aeiou"]
QUICK = {
    "forest": {"trees": 20, "split_share": 1, "word_share": 1},
    "boosted": {"trees": 40, "rate": 0.15, "word_share": 1},
}


def archive(count, rows=240):
    """Stories with a chance of being about taxes, of having `storm` in bold, and of being sport."""
    chance, stories = random.Random(0), []
    for row in range(rows):
        tax, bold, sport = (chance.random() < 0.5 for _ in range(3))
        words = " ".join([*chance.sample(FILLER, 5), "taxes" if tax else chance.choice(FILLER)])
        stories.append(
            {
                "text": f"<p>The {words} {'<b>storm</b>' if bold else 'storm'}</p>",
                "section": "Sport" if sport else "News",
                "published": datetime(2024, 1, 1) + timedelta(hours=7 * row),
                "comments": count(tax=tax, bold=bold, sport=sport, row=row),
            }
        )
    return pl.DataFrame(stories)


def train(stories, recipe="boosted", options=None, **settings):
    options = {"language": "en"} | (options or {})
    return masthead.train(stories, "comments", recipe=recipe, set=QUICK[recipe] | settings, **options)


def ask(model, *stories, **options):
    rows = [{"text": text, "section": section, "published": None} for text, section in stories]
    return model.predict(pl.DataFrame(rows), **options)


ADDITIVE = archive(lambda tax, bold, sport, row: 10 + 80 * tax + 40 * bold + 20 * sport)


@pytest.fixture(scope="module", params=["forest", "boosted"])
def model(request):
    return train(ADDITIVE, request.param)


def test_words_bold_and_facts_are_learnt_together(model):
    answers = ask(model, ("<p>river storm</p>", "News"), ("<p>river tax <b>storms</b></p>", "sport"))
    assert answers["expected"].to_list() == pytest.approx([10, 150], abs=12)


def test_explanations_are_the_storys_own_words_and_facts(model):
    asked = ("<p>River taxes <b>storm</b></p>", "News"), ("<p>lemon storm</p>", "Sport")
    first, second = ask(model, *asked, explain=True)["because"]
    assert first.split(", ")[:2] == ["tax", "storm in bold"]
    # The one is busier than usual and the other quieter, so neither's section points the way that it goes.
    assert "section" not in first + (second or "")
    assert "tax" not in (second or "")


def test_importances_name_what_mattered(model):
    importances = model.predictor.importances()
    assert list(importances)[:2] == ["“tax”", "“storm in bold”"]
    assert sum(importances.values()) == pytest.approx(1)


def test_a_bare_text_or_an_unseen_section_gets_a_forecast(model):
    assert model.predict(["tax river storm"], explain=True)["expected"][0] > 60
    assert ask(model, ("tax river storm", "Opera"), (None, None))["expected"].is_null().to_list() == [
        False,
        True,
    ]


def test_a_saved_model_predicts_alike_and_holds_no_text(model, tmp_path):
    model.save(tmp_path / "m")
    assert masthead.load(tmp_path / "m").predict(ADDITIVE).equals(model.predict(ADDITIVE))
    assert ADDITIVE["text"][0][7:30] not in zipfile.ZipFile(tmp_path / "m").read("manifest.json").decode()


@pytest.mark.parametrize("recipe", QUICK)
def test_threads_change_nothing(recipe):
    one, two = (train(ADDITIVE, recipe, {"threads": n}, per_section=True).predict(ADDITIVE) for n in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize(
    ("views", "effects"), [("words", [80, 0, 0]), ("bold+facts", [0, 40, 20]), ("Facts, words", [80, 0, 20])]
)
def test_a_model_sees_only_its_views(views, effects):
    asked = [("The river piano storm", "News"), ("The river taxes storm", "News")]
    asked += [("The river piano <b>storm</b>", "News"), ("The river piano storm", "Sport")]
    model = train(ADDITIVE, views=views)
    base, *others = ask(model, *asked)["expected"]
    for other, effect in zip(others, effects, strict=True):
        if effect:
            assert other - base > effect / 3
        elif "facts" not in views.lower():  # similar stories let the facts see words too
            assert other == base


def test_trigrams_tell_word_order():
    texts = ["dog bites postman", "postman bites dog"]
    stories = pl.DataFrame(
        {"text": [f"{texts[row % 2]} {row}" for row in range(100)], "comments": [5, 105] * 50}
    )
    answers = train(stories, views="trigrams").predict([f"{text} 500" for text in texts], explain=True)
    assert answers["expected"].to_list() == pytest.approx([5, 105], abs=5)
    shown = {reason for because in answers["because"].drop_nulls() for reason in because.split(", ")}
    assert shown
    assert shown <= {"dog bite postman", "bite postman [number]", "postman bite dog", "bite dog [number]"}


def test_a_quiet_story_is_explained_by_what_lowers_it(model):
    assert ask(model, ("<p>lemon storm</p>", "News"), explain=True)["because"][0].startswith("section News")


@pytest.mark.parametrize(("loss", "column"), [("squared", "expected"), ("absolute", "median")])
def test_the_forecast_agrees_with_its_range_after_the_level_has_fallen(loss, column):
    stories = archive(lambda tax, bold, sport, row: (100 if row < 480 else 10) + row % 5, rows=600)
    answers = train(stories, loss=loss, views="words").predict(stories[-20:])
    assert answers["high"].mean() < 25
    assert answers[column].mean() < 25


def test_each_loss_aims_at_its_own_middle():
    skewed = archive(lambda row, **_: 210 if row % 5 == 0 else 10)
    squared, absolute = (
        ask(train(skewed, loss=loss, leaf=500), ("river", "News")) for loss in ("squared", "absolute")
    )
    assert squared["expected"][0] == pytest.approx(50, abs=8)
    assert absolute["median"][0] == 10


def test_each_section_can_have_its_own_model_and_thin_ones_share():
    stories = archive(lambda tax, sport, **_: 100 if tax != sport else 0)
    thin = stories[:60].with_columns(section=pl.format("Thin {}", pl.int_range(60) % 6), comments=500)
    model = train(pl.concat([thin, stories], how="vertical_relaxed"), views="words", per_section=True)
    answers = ask(model, *(("tax river storm", section) for section in ("News", "SPORT", "Thin 1", "Opera")))
    assert answers["expected"].to_list() == pytest.approx([100, 0, 500, 500], abs=10)


def test_shuffled_counts_give_no_skill():
    stories = ADDITIVE.with_columns(
        pl.col("comments").shuffle(seed=1), authors=pl.format("A{}", pl.int_range(240) % 60)
    )
    evaluation = train(stories, "forest").evaluation
    assert evaluation.metrics["rmse"] > 0.95 * evaluation.baseline["rmse"]


def test_a_history_column_counts_only_through_the_authors_past():
    stories = ADDITIVE.with_columns(
        authors=pl.format("A{}", pl.int_range(240) % 9), rating=pl.col("comments") / 10
    )
    model = train(stories, options={"feature": "rating"}, views="facts", history="Rating")
    assert "authors: past mean rating" in model.predictor.views.facts.names
    assert model.predict(stories.with_columns(rating=0.0))["expected"].equals(
        model.predict(stories)["expected"]
    )


def test_the_dictionary_travels_in_the_model(tmp_path):
    stories = pl.DataFrame(
        {
            "text": [f"{'看K线图' if row % 2 else '看天气'} {row}" for row in range(80)],
            "comments": [0, 50] * 40,
        }
    )
    (tmp_path / "words.txt").write_text("K线图 3 n", encoding="utf-8")
    train(stories, options={"dictionary": tmp_path / "words.txt", "language": "zh"}, views="words").save(
        tmp_path / "m"
    )
    assert masthead.load(tmp_path / "m").predictor.views.splitter.dictionary == ("K线图",)


def test_a_view_without_terms_forecasts_the_mean():
    stories = pl.DataFrame({"title": [f"word{row}" for row in range(12)], "comments": [0, 10] * 6})
    answers = train(stories, views="trigrams").predict(["word1"], explain=True)
    assert (answers["expected"][0], answers["because"][0]) == (pytest.approx(5, abs=1.5), None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"views": "word+facts"}, "Did you mean 'words'"),
        ({"views": "bold"}, "--bold"),
        ({"per_section": True}, "--section"),
        ({"history": "rating"}, "--feature rating"),
    ],
)
def test_settings_that_cannot_be_met_name_their_fix(settings, message):
    with pytest.raises(MastheadError, match=message):
        train(ADDITIVE.select(pl.col("text").str.replace_all("<.*?>", ""), "comments"), **settings)


def test_a_facts_zero_is_stored_and_its_nan_is_not():
    matrix = side_by_side(np.array([[0, np.nan, 2]], np.float32), [])
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 2], [0, 2])
