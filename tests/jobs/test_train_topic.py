"""`train` and `evaluate` on topics, from Python."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import masthead
from masthead import MastheadError


def train_on(texts, labels, **options):
    return masthead.train({"title": texts, "section": labels}, "section", **options)


@pytest.mark.parametrize("noise", [0.15, 0.6])
def test_the_self_test_and_the_confidence_hold_on_fresh_rows(make_archive, noise):
    model = masthead.train(make_archive(6000, noise=noise), "section")
    fresh = make_archive(6000, seed=1, noise=noise)
    answers = model.predict(fresh)
    accuracy = (answers["predicted"] == fresh["section"]).mean()
    assert accuracy > 1 - 2 / 3 * noise - 0.08
    assert answers["confidence"].mean() == pytest.approx(accuracy, abs=0.03)
    assert model.evaluation.interval[0] < accuracy < model.evaluation.interval[1]
    assert model.evaluation.beats_baseline


def test_labels_that_cannot_be_learnt_are_not_learnt_from_their_copies(make_archive):
    evaluation = masthead.train(pl.concat([make_archive(200, noise=1)] * 3), "section").evaluation
    assert evaluation.metrics["accuracy"] < 0.45
    assert "no better" in evaluation.verdict


def test_only_the_texts_are_features(make_archive):
    archive = make_archive(noise=1).with_columns(category="section", author="section", outlet_code="section")
    assert masthead.train(archive, "section").evaluation.metrics["accuracy"] < 0.45


def test_a_dated_archive_is_tested_on_its_latest_rows_and_refitted_on_all(make_archive):
    late = pl.int_range(500) >= 410
    archive = make_archive(500, dated=True).with_columns(
        section=pl.when(late).then(pl.lit("weather")).otherwise("section"),
        title=pl.when(late).then("Blizzard " + pl.col("title")).otherwise("title"),
    )
    model = masthead.train(archive.reverse(), "section")
    evaluation = model.evaluation
    assert (evaluation.holdout, evaluation.rows, evaluation.metrics["accuracy"]) == ("time", 90, 0)
    assert model.predict(["Blizzard"])["predicted"].item() == "weather"


def test_rows_that_split_marks_test_have_no_effect_on_the_model(make_archive):
    training = make_archive(noise=0.3)
    test = make_archive(90, seed=1).with_columns(title=pl.col("title") + " zebra", section=pl.lit("zoo"))
    sides = [training.with_columns(side=pl.lit("Train")), test.with_columns(side=pl.lit("test "))]
    model = masthead.train(pl.concat(sides), "section", split="side")
    assert (model.evaluation.holdout, model.evaluation.rows) == ("given", 90)
    assert_frame_equal(
        model.predict(test, probabilities=True),
        masthead.train(training, "section").predict(test, probabilities=True),
        check_exact=True,
    )


def test_evaluate_leaves_out_the_texts_that_the_model_saw(topic_model, make_archive):
    seen = make_archive().head(30).with_columns(pl.col("title").str.to_uppercase() + "!")
    fresh = make_archive(60, seed=1, noise=0.5)
    evaluation = masthead.evaluate(topic_model, pl.concat([seen, fresh]))
    assert (evaluation.rows, evaluation.seen_rows) == (60, 30)
    right = topic_model.predict(fresh)["predicted"] == fresh["section"]
    assert evaluation.metrics["accuracy"] == pytest.approx(right.mean())
    with pytest.raises(MastheadError, match="trained on the text of all"):
        masthead.evaluate(topic_model, seen)


def test_rows_without_a_target_are_left_out_and_counted(make_archive, caplog):
    archive = make_archive(60)
    labels = [None, "", " ", "Uncategorized", *archive["section"][4:]]
    model = train_on(archive["title"], labels, missing="uncategorized")
    assert model.evaluation.training_rows == 56
    assert "4 rows" in caplog.text


def test_a_label_that_may_mean_none_is_learnt_with_a_warning(make_archive, caplog):
    archive = make_archive(60)
    model = train_on(archive["title"], ["Uncategorized"] * 10 + archive["section"][10:].to_list())
    assert model.evaluation.training_rows == 60
    assert caplog.text.count("--missing=") == 1
    assert "--missing='Uncategorized'" in caplog.text


def test_a_label_is_one_class_however_its_accents_are_encoded(make_archive):
    labels = ["Cafe\u0301", *["Café", "Sport"] * 10]
    answers = train_on(make_archive(21)["title"], labels).predict(["goal"], probabilities=True)
    assert [name for name in answers.columns if name.startswith("p_")] == ["p_Café", "p_Sport"]


@pytest.mark.parametrize("clues", [["猫", "狗"], ["A", "B"], ["5G", "4G"], ["🎉", "😢"]])
def test_a_clue_of_one_character_is_learnt(clues):
    frame = "今天第{}次看到{}了" if "猫" in clues else "Report {} is about {} today"
    model = train_on([frame.format(row, clues[row % 2]) for row in range(40)], ["one", "two"] * 20)
    answers = model.predict([frame.format(99, clue) for clue in clues] + clues)
    assert answers["predicted"].to_list() == ["one", "two"] * 2


def test_threads_change_neither_the_model_file_nor_the_answers(make_archive, tmp_path):
    # Enough rows and classes for several chunks and blocks.
    archive = make_archive(18_000, noise=0.3)
    archive = archive.with_columns(pl.col("section") + (pl.int_range(pl.len()) % 7).cast(pl.String))
    answers = []
    for threads in (1, 2):
        model = masthead.train(archive, "section", threads=threads, output=tmp_path / str(threads))
        answers.append(model.predict(archive.head(9000), probabilities=True, explain=True, threads=threads))
    assert_frame_equal(*answers, check_exact=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2, 3] * 4, {}, "--task"),
        (["a|b", "b|c", "a|c"] * 4, {}, "--separator"),
        ([None] * 12, {}, "No row has"),
        (["a", "b"] * 6, {"recipe": "fsat"}, "'fast'"),
        (["a", "b"] * 6, {"set": {"cost": "high"}}, "cost"),
        (["a", "b"] * 6, {"titel": "title"}, "'title'"),
        (["a", "b"] * 6, {"title": "section"}, "is the target"),
    ],
)
def test_what_cannot_be_trained_is_explained(make_archive, labels, options, message):
    with pytest.raises(MastheadError, match=message):
        train_on(make_archive(12)["title"], labels, **options)


def test_more_labels_than_the_limit_are_refused():
    names = np.char.add("label ", np.arange(5001).astype(str)).tolist()
    with pytest.raises(MastheadError, match="5,000"):
        train_on(names, names)


def test_times_in_a_pandas_index_make_the_test_one_of_the_latest_rows(make_archive):
    table = make_archive(600, dated=True).to_pandas().set_index("published")
    model = masthead.train(table, "section")
    assert model.evaluation.holdout == "time"
    answers = masthead.predict(model, table)
    assert answers.index.equals(table.index)
    assert list(answers.columns) == [*table.columns, "predicted", "confidence", "note"]


def test_ambiguous_dates_stop_only_a_test_that_would_use_them(make_archive, caplog):
    archive = make_archive(120).with_columns(date=pl.lit("3/4/2024"))
    with pytest.raises(MastheadError, match="--date-format"):
        masthead.train(archive, "section")
    posts = archive.with_columns(user=pl.format("u{}", pl.int_range(120) // 10))
    assert masthead.train(posts, "section").evaluation.holdout == "user"
    assert "Going on without times" in caplog.text
    with pytest.raises(MastheadError, match="--date-format"):
        masthead.train(posts, "section", holdout="time")


def test_a_dictionary_that_changes_nothing_is_said_to(make_archive, caplog):
    with caplog.at_level("INFO", "masthead"):
        masthead.train(make_archive(), "section", dictionary=["goal"])
    assert "--dictionary does not change it" in caplog.text
