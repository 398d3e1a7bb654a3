"""`predict` on topics, from Python."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import masthead
from masthead import MastheadError


def test_probabilities_sum_to_one_and_the_largest_is_the_answer(topic_model, make_archive, topic_words):
    texts = [*make_archive(50, seed=1)["title"], "goal " * 10_000, "goal minister bank"]
    answers = topic_model.predict(texts, probabilities=True)
    chances = answers.select(f"p_{label}" for label in topic_words).to_numpy()
    assert ((chances >= 0) & (chances <= 1)).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
    assert answers["confidence"].to_list() == chances.max(axis=1).tolist()
    assert answers["predicted"].to_list() == [list(topic_words)[best] for best in chances.argmax(axis=1)]


@pytest.mark.parametrize("text", [None, float("nan"), "", " \n", "Правительство приняло бюджет", "猫", "?!"])
def test_a_text_that_says_nothing_known_keeps_its_row_with_only_a_note(topic_model, text):
    silent, answered = (
        topic_model.predict([text, "goal"], probabilities=True, explain=True).drop("text").to_dicts()
    )
    assert silent.pop("note")
    assert set(silent.values()) == {None}
    assert (answered["predicted"], answered["note"]) == ("sport", None)


def test_no_rows_give_no_rows_with_the_same_columns(topic_model):
    assert topic_model.predict([], explain=True).schema == topic_model.predict(["goal"], explain=True).schema


def test_unsure_answers_are_withheld_with_a_note(topic_model):
    answers = topic_model.predict(["goal striker league", "goal minister bank"], min_confidence=0.99)
    assert answers["predicted"].to_list() == ["sport", None]
    assert "--min-confidence" in answers["note"][1]


def test_an_explanation_quotes_the_telling_words_as_typed(topic_model):
    because = topic_model.predict(["Kada STRIKER lofe Ｇｏａｌ muhi"], explain=True)["because"].item()
    assert set(because.split(", ")[:2]) == {"STRIKER", "Ｇｏａｌ"}


def test_a_pandas_table_is_unchanged_and_its_index_and_types_come_back(make_archive):
    table = make_archive(60, dated=True).to_pandas().astype({"section": "category"}).set_axis([7, 3] * 30)
    table.iloc[1, 1] = None
    table[5] = pd.array([1, None] * 30, dtype="Int64")
    before = table.copy(deep=True)
    answers = masthead.train(table, "section").predict(table)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(answers[before.columns], before)
    assert (answers["predicted"] == before["section"].astype(str)).tolist() == [True, False] + [True] * 58


def test_a_taken_column_name_asks_for_a_prefix(topic_model):
    table = pl.DataFrame({"title": ["goal"], "note": ["mine"]})
    with pytest.raises(MastheadError, match="--prefix"):
        topic_model.predict(table)
    answers = topic_model.predict(table, prefix="desk_")
    assert answers.select("note", "desk_predicted").row(0) == ("mine", "sport")


def test_a_lone_text_stands_for_the_models_but_a_missing_one_of_two_is_an_error(topic_model, make_archive):
    assert topic_model.predict({"body": ["The striker scored a goal"]})["predicted"].item() == "sport"
    model = masthead.train(make_archive(30).with_columns(body="title"), "section")
    with pytest.raises(MastheadError, match="'body'"):
        model.predict({"title": ["goal"], "bdoy": ["goal"]})
    assert model.predict(say="goal striker")["predicted"].item() == "sport"


def test_html_is_decided_in_training_and_its_tags_are_not_words(make_archive):
    tagged = pl.format('<p class="{}">{}</p>', "section", "title")
    model = masthead.train(make_archive(90).with_columns(title=tagged), "section")
    answers = model.predict(['<p class="sport sport sport">minister</p>', "minister"])
    assert answers.drop("text").row(0) == answers.drop("text").row(1)


def test_numbered_pandas_columns_and_whole_number_labels_stay_as_they_are(make_archive):
    table = pd.DataFrame({0: make_archive(60)["title"].to_list(), 1: [10, 20, 30] * 20})
    model = masthead.train(table, 1, text=0, task="topic")
    predicted = model.predict(pd.Series(["goal striker", None]))["predicted"]
    pd.testing.assert_series_equal(predicted, pd.Series([30, None], dtype="Int64", name="predicted"))
    with pytest.raises(MastheadError, match="name, not a Series"):
        masthead.train(table, 1, text=table[0], task="topic")


def test_lines_of_a_text_file_need_no_flag_whatever_texts_the_model_read(make_archive, tmp_path):
    model = masthead.train(make_archive(30).with_columns(body="title"), "section")
    (tmp_path / "lines.txt").write_text("Goal striker\nBank merger\n")
    assert model.predict(tmp_path / "lines.txt")["predicted"].to_list() == ["sport", "business"]


def test_a_missing_value_that_was_spelt_out_is_no_text():
    archive = {
        "title": ["nanny state nullifies vote", "finance bank merger talks"] * 6,
        "section": ["a", "b"] * 6,
    }
    answers = masthead.train(archive, "section").predict(["NaN", "nan", "null"])
    assert answers["predicted"].to_list() == [None] * 3


@pytest.mark.parametrize("text", ["Late goal wins the cup", "Rates up 0.5", "goal " * 500])
def test_a_lone_text_in_place_of_an_archive_is_pointed_to_say(topic_model, text):
    with pytest.raises(MastheadError, match="--say, or say="):
        topic_model.predict(text)
    with pytest.raises(MastheadError, match=r"There is no file absent\.csv\.$"):
        topic_model.predict("absent.csv")
