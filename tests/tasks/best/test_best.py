import logging
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.errors import MastheadError
from masthead.features.encoder import ROWS_A_TASK, forget


def accuracy(model, rows, target="section", answer="predicted"):
    return model.predict(rows)[answer].eq_missing(rows[target]).mean()


@pytest.fixture(scope="module")
def model(best, stories):
    return best(stories(150), "section")


def test_it_places_words_that_training_never_had(model, stories):
    fresh = stories(400, seed=1)
    assert accuracy(masthead.train(stories(150), "section"), fresh) < 0.5
    assert accuracy(model, fresh) > 0.95
    assert model.evaluation.metrics["accuracy"] > 0.9


def test_labels_that_are_noise_get_no_good_score_and_no_confidence(best, stories):
    noise = best(stories(300).with_columns(pl.col("section").shuffle(1)), "section")
    assert noise.evaluation.metrics["accuracy"] < 0.42
    assert noise.predict(stories(200, seed=1))["confidence"].mean() < 0.45


def test_the_reason_is_the_word_that_only_the_encoder_knows(model, stories, subjects):
    fresh = stories(60, seed=2)
    answers = model.predict(fresh, explain=True)
    overruled = answers.filter(
        masthead.train(stories(150), "section").predict(fresh)["predicted"] != fresh["section"]
    )
    firsts = [because.split(", ")[0] for because in overruled["because"]]
    assert (
        np.mean(
            [
                bool(set(first.split()) & set(subjects[section]))
                for first, section in zip(firsts, overruled["section"], strict=True)
            ]
        )
        > 0.9
    )


def test_texts_that_neither_half_can_read_get_a_note(model, subjects):
    answers = model.predict([None, "ข่าววันนี้", "?!", subjects["arts"][-1]], explain=True)
    assert answers["predicted"].to_list() == [None, None, None, "arts"]
    assert answers["note"].to_list() == ["no text", *["nothing in the text that the model knows"] * 2, None]
    assert model.predict(pl.DataFrame(schema={"title": pl.String})).is_empty()


def test_an_encoder_that_adds_nothing_is_left_out(best, make_archive, encoded, caplog):
    with caplog.at_level(logging.INFO, "masthead"):
        useless = best(make_archive(), "section")
    assert "no gain from the encoder" in caplog.text
    encoded.clear()
    fresh = make_archive(30, seed=1)
    assert (accuracy(useless, fresh), encoded) == (1, [])


def test_each_text_is_encoded_once_for_folds_levels_and_tuning(best, stories, encoded):
    rows = stories(60).with_columns(beat=pl.col("title").str.head(1) < "n")
    best(pl.concat([rows, rows.head(10)]), ["section", "beat"], tune=True)
    assert sorted(encoded) == sorted(rows["title"])


def test_many_rows_and_the_encoder_rests_where_fast_is_sure(best, stories, encoded):
    def mixed(rows, seed):
        return pl.concat([stories(rows, seed=seed, words=5), stories(rows // 8, seed=seed + 1)])

    archive, fresh = mixed(4500, 0), mixed(800, 2)
    answers = []
    for shortcut, least, most in ((0, 890, 900), (0.002, 30, 400)):
        model = best(archive, "section", set={"shortcut": shortcut})
        forget()
        encoded.clear()
        answers.append(model.predict(fresh)["predicted"])
        assert least <= len(encoded) <= most
    assert (answers[0] == fresh["section"]).mean() > 0.99
    assert (answers[0] != answers[1]).mean() < 0.01


def test_several_labels(best, stories):
    model = best(stories(300, most=2), "tags")
    assert masthead.evaluate(model, stories(300, seed=1, most=2)).metrics["micro_f1"] > 0.95


def test_two_levels_in_small_chunks(best, stories):
    def levelled(rows):
        return rows.with_columns(desk=pl.col("section").replace({"arts": "leisure", "sport": "leisure"}))

    model, fresh = (
        best(levelled(stories(150)), ["desk", "section"]),
        levelled(stories(4 * ROWS_A_TASK, seed=1)),
    )
    steps = []
    answers = model.predict(fresh, progress=lambda *step: steps.append(step))
    assert (answers["predicted"] == fresh["desk"]).mean() > 0.95
    assert (answers["predicted_fine"] == fresh["section"]).mean() > 0.95
    assert ("Predicting", 4, 4) in steps


def test_lean_on_unseen_outlets(best, stories, subjects, tmp_path):
    sides = {"arts": "left", "money": "center", "sport": "right"}
    rows = stories(240).select(
        "title",
        lean=pl.col("section").replace(sides),
        outlet=pl.col("section") + (pl.int_range(pl.len()) % 4).cast(pl.String),
    )
    best(rows, "lean", output=tmp_path / "lean.masthead")
    model, word = masthead.load(tmp_path / "lean.masthead"), subjects["sport"][-1]
    assert (model.evaluation.holdout, model.evaluation.metrics["accuracy"] > 0.9) == ("outlet", True)
    answer = model.predict([f"{word} today"], explain=True).row(0, named=True)
    assert (answer["predicted"], answer["because"]) == ("right", f"{word} (right)")
    assert answer["lean_score"] > 0.5


def counted(rows, means):
    counts = np.random.default_rng(len(rows)).poisson([means[section] for section in rows["section"]])
    times = [datetime(2024, 1, 1) + timedelta(hours=6 * row) for row in range(len(rows))]
    return pl.DataFrame({"title": rows["title"], "published": times, "comments": counts})


def test_counts_follow_subjects_that_only_the_encoder_sees(best, stories, subjects, tmp_path):
    means, fresh = {"arts": 10, "money": 20, "sport": 40}, stories(300, seed=1)
    best(counted(stories(400), means), "comments", output=tmp_path / "count.masthead")
    answers = masthead.load(tmp_path / "count.masthead").predict(fresh["title"].to_list(), explain=True)
    for section, mean in means.items():
        assert answers.filter(fresh["section"] == section)["expected"].mean() == pytest.approx(mean, rel=0.3)
    assert (
        answers.select((pl.col("low") <= pl.col("median")) & (pl.col("median") <= pl.col("high")))
        .to_series()
        .all()
    )

    word = subjects["sport"][-1]
    assert (
        word in masthead.load(tmp_path / "count.masthead").predict([f"{word} x"], explain=True)["because"][0]
    )


def test_chinese_is_also_read_by_words(best):
    """Both labels have the same characters and pairs of them; only the words of the dictionary differ."""
    titles = [f"{word}，第{number}期" for number in range(30) for word in ("甲乙甲丙甲", "甲丙甲乙甲")]
    rows, words = pl.DataFrame({"title": titles, "section": ["a", "b"] * 30}), ["甲乙甲丙甲", "甲丙甲乙甲"]
    assert masthead.train(rows, "section").predict(words)["predicted"].n_unique() == 1
    model = best(rows, "section", dictionary=words, set={"share": 0})
    assert model.predict([*words, None])["predicted"].to_list() == ["a", "b", None]


def test_counts_that_owe_nothing_to_the_text_are_those_of_fast(best, stories):
    rows, texts = counted(stories(300), dict.fromkeys(["arts", "money", "sport"], 20)), ["a", "b c"]
    assert best(rows, "comments").predict(texts).equals(masthead.train(rows, "comments").predict(texts))


def test_twelve_rows_and_a_label_with_one(best, stories):
    rows = stories(12).with_columns(section=pl.Series(["rare"]).append(stories(12)["section"][1:]))
    chances = best(rows, "section").predict(stories(5, seed=1), probabilities=True).select("^p_.*$")
    assert chances.width == 4
    np.testing.assert_allclose(chances.sum_horizontal(), 1, atol=1e-5)


def test_threads_do_not_change_the_model_file(best, stories, tmp_path):
    for threads in (1, 2):
        forget()
        best(stories(300), "section", threads=threads, output=tmp_path / f"{threads}.masthead")
    assert (tmp_path / "1.masthead").read_bytes() == (tmp_path / "2.masthead").read_bytes()


def test_the_command_line(cli, tiny, stories, subjects):
    stories(90).drop("tags").write_csv("a.csv")
    cli(
        "train",
        "a.csv",
        "--target",
        "section",
        "--recipe",
        "best",
        "--set",
        f"encoder={tiny}",
        "-o",
        "m.masthead",
        "--report",
        "m.html",
    )
    forget()
    assert cli("predict", "m.masthead", "--say", subjects["money"][-1]).table["predicted"][0] == "money"


def test_a_model_needs_the_extra_to_predict(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MastheadError, match=r'pip install "\.\[deep\]"'):
        model.predict(["a"])


WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["torch", "safetensors", "tokenizers", "huggingface_hub", "transformers"]))
from masthead.cli.app import main
main()
"""


def test_without_the_extra_it_is_listed_and_training_says_how_to_install(python, make_archive, tmp_path):
    assert "multilingual encoder" in python("-c", WITHOUT_THE_EXTRA, "recipes").out
    make_archive(30).write_csv(tmp_path / "a.csv")
    words = "train", "a.csv", "--target", "section", "--recipe", "best", "-o", "m.masthead"
    assert 'pip install ".[deep]"' in python("-c", WITHOUT_THE_EXTRA, *words, code=2).err
