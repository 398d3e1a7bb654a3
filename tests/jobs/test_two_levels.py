import random

import polars as pl
import pytest

import masthead

CHILDREN = {"sport": ["golf", "tennis", "other"], "arts": ["film", "other"], "weather": [None]}


def levelled(rows, seed=0, noise=0.0):
    chance, stories = random.Random(seed), []
    for _ in range(rows):
        section = chance.choice(list(CHILDREN))
        beat = chance.choice(CHILDREN[section])
        clues = [f"{section}word", f"{beat}{section}clue" if beat else "rain"]
        words = [word for word in clues if chance.random() >= noise] + [
            f"f{chance.randrange(60)}x" for _ in range(5)
        ]
        chance.shuffle(words)
        stories.append({"title": " ".join(words), "section": section, "beat": beat})
    return pl.DataFrame(stories)


@pytest.fixture(scope="module")
def model():
    return masthead.train(levelled(2000, noise=0.4), ["section", "beat"])


def test_a_fine_answer_lies_under_the_coarse_one(model):
    answers = model.predict(levelled(500, seed=1, noise=0.6))
    assert set(answers.select("predicted", "predicted_fine").rows()) == {
        (section, beat) for section, beats in CHILDREN.items() for beat in beats
    }
    assert (answers["confidence_fine"] <= answers["confidence"] + 1e-6).all()
    assert answers["confidence_fine"].is_null().equals(answers["predicted"] == "weather")


def test_fine_figures_are_those_of_the_answers_and_its_confidence_comes_true(model):
    fresh = levelled(2000, seed=2, noise=0.4)
    answers = model.predict(fresh).with_columns(
        right=(pl.col("predicted") == pl.col("section")) & pl.col("predicted_fine").eq_missing(pl.col("beat"))
    )
    metrics = masthead.evaluate(model, fresh).metrics
    assert metrics["accuracy"] == pytest.approx((answers["predicted"] == fresh["section"]).mean(), abs=0.002)
    assert metrics["accuracy_fine"] == pytest.approx(answers.drop_nulls("beat")["right"].mean(), abs=0.002)
    answered = answers.drop_nulls("predicted_fine")
    assert answered["confidence_fine"].mean() == pytest.approx(answered["right"].mean(), abs=0.05)


def test_rows_with_only_a_coarse_label_teach_that_level():
    coarse_only = pl.DataFrame(
        {"title": [f"sculpture f{n}x g{n}y" for n in range(30)], "section": "arts", "beat": None}
    )
    model = masthead.train(
        pl.concat([levelled(300), coarse_only], how="vertical_relaxed"), ["section", "beat"]
    )
    assert model.evaluation.training_rows == 330
    assert model.predict(["sculpture"])["predicted"][0] == "arts"


def test_an_unsure_fine_answer_is_withheld_while_the_coarse_one_stays(model):
    answer = model.predict(["sportword f1x f2x f3x f4x f5x"], min_confidence=0.8).row(0, named=True)
    assert (answer["predicted"], answer["predicted_fine"]) == ("sport", None)


def test_two_targets_on_the_command_line(cli, tmp_path):
    levelled(300).write_csv(tmp_path / "a.csv")
    cli("train", tmp_path / "a.csv", "--target", "section", "--target", "beat", "-o", tmp_path / "m.masthead")
    answer = cli("predict", tmp_path / "m.masthead", "--say", "sportword golfsportclue").table
    assert answer.columns == ["text", "predicted", "confidence", "predicted_fine", "confidence_fine", "note"]
    assert answer.select("predicted", "predicted_fine").row(0) == ("sport", "golf")


def test_three_targets_are_refused():
    with pytest.raises(masthead.MastheadError, match="twice"):
        masthead.train(levelled(50), ["section", "beat", "title"])
