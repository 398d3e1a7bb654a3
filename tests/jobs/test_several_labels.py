import random

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import masthead

TAGS = ["corn", "oil", "ship", "trade"]


def tagged(rows, seed=0):
    """A tag's word is in the title with chance 0.9 if the row has the tag, and 0.03 if not."""
    chance, stories = random.Random(seed), []
    for _ in range(rows):
        tags = chance.sample(TAGS, chance.choice([1, 1, 2, 3]))
        words = [f"{tag}word" for tag in TAGS if chance.random() < (0.9 if tag in tags else 0.03)]
        words += [f"f{chance.randrange(40)}x" for _ in range(6)]
        chance.shuffle(words)
        stories.append({"title": " ".join(words), "tags": tags})
    return pl.DataFrame(stories)


@pytest.fixture(scope="module")
def model():
    return masthead.train(tagged(3000), "tags")


def test_a_story_gets_each_of_its_tags(model):
    answers = model.predict(
        ["f1x oilword f2x f3x shipword f4x f5x f6x", "f1x f2x cornword f3x f4x f5x f6x", None]
    )
    assert [tags and sorted(tags) for tags in answers["predicted"].to_list()] == [
        ["oil", "ship"],
        ["corn"],
        None,
    ]
    assert answers["note"].to_list() == [None, None, "no text"]


def test_scores_agree_with_scikit_learn(model):
    fresh = tagged(800, seed=1)
    sets = MultiLabelBinarizer(classes=TAGS).fit([])
    truth, given = (
        sets.transform(fresh["tags"].to_list()),
        sets.transform(model.predict(fresh)["predicted"].to_list()),
    )
    evaluation = masthead.evaluate(model, fresh)
    assert evaluation.rows == 800
    assert evaluation.metrics["micro_f1"] == pytest.approx(f1_score(truth, given, average="micro"))
    assert evaluation.metrics["macro_f1"] == pytest.approx(f1_score(truth, given, average="macro"))
    assert evaluation.interval[0] < evaluation.metrics["micro_f1"] < evaluation.interval[1]
    assert evaluation.metrics["micro_f1"] > 0.88


def test_each_probability_stands_on_its_own_and_comes_true(model):
    fresh = tagged(2000, seed=2)
    answers = model.predict(fresh, probabilities=True)
    stated = answers.select(f"p_{tag}" for tag in TAGS).to_numpy()
    truth = np.array([[tag in tags for tag in TAGS] for tags in fresh["tags"].to_list()])
    assert ((stated >= 0) & (stated <= 1)).all()
    assert stated.sum(axis=1).max() > 2
    for band in (stated > 0.5, stated <= 0.5):
        assert stated[band].mean() == pytest.approx(truth[band].mean(), abs=0.03)


def test_min_confidence_drops_single_tags_and_then_the_answer(model):
    answers = model.predict(tagged(300, seed=3), min_confidence=0.9, probabilities=True)
    for row in answers.iter_rows(named=True):
        assert set(row["predicted"] or []) == {tag for tag in TAGS if row[f"p_{tag}"] >= 0.9}
        assert (row["predicted"] is None) == (row["note"] is not None)


@pytest.mark.parametrize(("write", "separator"), [("; ".join, ";"), ("|".join, "|"), (repr, ",")])
def test_cells_that_list_tags_ask_for_a_separator_and_then_equal_a_list_column(write, separator):
    rows = tagged(400)
    cells = rows.with_columns(tags=pl.Series([write(tags) for tags in rows["tags"].to_list()]))
    with pytest.raises(masthead.MastheadError, match="--separator"):
        masthead.train(cells, "tags")
    assert (
        masthead.train(cells, "tags", separator=separator).evaluation
        == masthead.train(rows, "tags").evaluation
    )


def test_labels_with_commas_of_their_own_are_not_lists(make_archive):
    names = {"business": "Money, Work", "politics": "Law, Order", "sport": "Sport"}
    model = masthead.train(make_archive().with_columns(pl.col("section").replace(names)), "section")
    assert model.predict(["shares profit merger"])["predicted"][0] == "Money, Work"


def test_a_tag_that_the_model_lacks_counts_as_missed(model):
    fresh = tagged(200, seed=4)
    more = fresh.with_columns(pl.concat_list("tags", pl.lit("gold")))
    found = masthead.evaluate(model, fresh).metrics["recall"] * fresh["tags"].list.len().sum()
    assert masthead.evaluate(model, more).metrics["recall"] == pytest.approx(
        found / more["tags"].list.len().sum()
    )


def test_a_saved_model_answers_alike(model, tmp_path):
    model.save(tmp_path / "tags.masthead")
    fresh = tagged(50, seed=5)
    assert masthead.predict(tmp_path / "tags.masthead", fresh, explain=True).equals(
        model.predict(fresh, explain=True)
    )
