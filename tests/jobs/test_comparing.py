"""`compare`, `evaluate --against`, `train --like` and `--tune`."""

import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import masthead
from masthead.evaluation.paired import paired_test


def test_mcnemar_is_the_exact_binomial_test_of_the_disagreements():
    ours, theirs = (
        np.array([1] * 3 + [0] * 12 + [1] * 5 + [0] * 30, bool),
        np.array([0] * 3 + [1] * 17 + [0] * 30, bool),
    )
    test = paired_test(ours, theirs, "B")
    assert test.p_value == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert (test.score, test.other_score, test.outcome) == (42 / 50, 33 / 50, "better")
    assert paired_test(theirs, ours, "A").outcome == "worse"
    assert paired_test(ours, ours, "A").p_value == 1


def test_counts_get_a_paired_t_test_of_squared_errors():
    chance = np.random.default_rng(0)
    ours, theirs = chance.normal(0, 1, 80) ** 2, chance.normal(0, 2, 80) ** 2
    test = paired_test(ours, theirs, "B")
    assert test.p_value == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)
    assert (test.score, test.outcome) == (pytest.approx(ours.mean() ** 0.5), "better")
    assert paired_test(ours, ours, "A").outcome == "no clear difference"


def by_word_order(rows):
    """Only pairs of words tell the label."""
    chance = random.Random(0)
    labels = [chance.choice(["news", "not"]) for _ in range(rows)]
    clue = {"news": "man bites dog", "not": "dog bites man"}
    fill = lambda: " ".join(f"f{chance.randrange(500)}x" for _ in range(3))  # noqa: E731
    return pl.DataFrame({"title": [f"{fill()} {clue[label]} {fill()}" for label in labels], "kind": labels})


def test_a_sweep_finds_the_better_setting_and_agrees_with_train():
    rows = by_word_order(400)
    comparison = masthead.compare(rows, "kind", sweep={"opening": [0, 64]})
    table = comparison.table
    assert table.select("recipe", "opening", "versus_best").rows() == [
        ("fast", "0", "worse"),
        ("fast", "64", "best"),
        ("baseline", None, None),
    ]
    assert (
        table["accuracy"][0]
        == masthead.train(rows, "kind", set={"opening": 0}).evaluation.metrics["accuracy"]
        < 0.65
    )
    assert table["accuracy"][1] > 0.95
    assert comparison.by_class["rows"].sum() == 800


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--sweep", "kost=1,2"], "'cost'"), (["--sweep", "cost=1,x"], "a number")]
)
def test_a_bad_sweep_is_refused(cli, tmp_path, flags, cause):
    by_word_order(40).write_csv(tmp_path / "a.csv")
    assert cause in cli("compare", tmp_path / "a.csv", "--target", "kind", *flags, code=2).err


def test_against_scores_only_rows_that_neither_model_saw():
    rows = by_word_order(900)
    good, poor = masthead.train(rows[:300], "kind"), masthead.train(rows[200:600], "kind", set={"opening": 0})
    evaluation = masthead.evaluate(good, rows, against=poor)
    assert (evaluation.rows, evaluation.seen_rows, evaluation.against.rows) == (300, 600, 300)
    assert evaluation.against.other_score == masthead.evaluate(poor, rows[600:]).metrics["accuracy"]
    assert evaluation.against.outcome == "better"


def test_like_keeps_the_settings_and_tests_the_old_model_on_newer_rows(make_archive):
    rows = (
        make_archive(1000, noise=0.3, dated=True)
        .rename({"title": "blurb"})
        .with_columns(headline=pl.lit("x y"))
    )
    old = masthead.train(
        rows[:900], "section", title="blurb", ignore="headline", set={"cost": 0.2}, missing="none"
    )
    new = masthead.train(rows, like=old)
    assert (new.settings, new.reader.roles, new.choices) == (old.settings, old.reader.roles, old.choices)
    assert (new.evaluation.rows, new.evaluation.against.rows) == (180, 100)
    assert new.evaluation.against.other_score == masthead.evaluate(old, rows[900:]).metrics["accuracy"]


def test_tuning_never_sees_the_reported_rows(make_archive):
    rows = make_archive(600, noise=0.4, dated=True)
    scrambled = pl.concat([rows[:492], rows[492:].with_columns(pl.col("section").shuffle(1))])
    tuned, misled = (
        masthead.train(each, "section", tune=True, set={"pieces": False}) for each in (rows, scrambled)
    )
    assert tuned.evaluation.rows == 108
    assert tuned.settings == misled.settings
    assert tuned.settings["pieces"] is False
    assert tuned.evaluation.metrics["accuracy"] > misled.evaluation.metrics["accuracy"] + 0.2
