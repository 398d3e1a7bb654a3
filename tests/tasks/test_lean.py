"""The lean task and its recipes, on made-up outlets whose slant and giveaways are known."""

import logging
import random
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.errors import MastheadError

SLANT = {
    "left": ["undocumented families", "climate crisis", "living wage", "gun safety", "voting rights"],
    "center": ["officials said", "declined comment", "analysts expect", "both parties", "figures show"],
    "right": ["illegal aliens", "death tax", "job creators", "religious liberty", "border security"],
}
FILLER = [a + b + c for a in ("ka", "lo", "mu", "ne") for b in "dfhrv" for c in "aeiou"]
OUTLETS = {
    "left": ["Red Lantern", "Commoner", "Picket", "Harbour Voice"],
    "center": ["Wire Desk", "Almanac", "Ledger", "Plain Dealer"],
    "right": ["Blue Bulwark", "Sentry", "Yeoman", "Old Oak"],
}


def stories(each=20, *, seed=0, slanted=True):
    """A story has fillers, two phrases of its side, its outlet's name and its outlet's own motto."""
    chance, rows = random.Random(seed), []
    for side, outlets in OUTLETS.items():
        for outlet in outlets:
            motto = outlet.replace(" ", "")[::-1].lower()
            for _ in range(each):
                parts = chance.sample(FILLER, 20) + chance.sample(SLANT[side], 2 * slanted)
                chance.shuffle(parts)
                rows.append(
                    {"text": f"{', '.join(parts)}. {outlet}: {motto}.", "outlet": outlet, "lean": side}
                )
    return pl.DataFrame(rows)


@pytest.fixture(scope="module")
def model():
    return masthead.train(stories(), "lean")


def test_side_words_make_a_lean_task_that_is_tested_on_unseen_outlets(model):
    assert (model.task.name, model.evaluation.holdout, model.evaluation.rows) == ("lean", "outlet", 240)
    assert model.evaluation.metrics["accuracy"] > 0.95


def test_the_verdict_gives_each_side_an_equal_say(model):
    fresh = stories(10, seed=1)
    wrongly_left = fresh.filter(lean="right").head(10).with_columns(lean=pl.lit("left"))
    evaluation = masthead.evaluate(model, pl.concat([fresh.filter(lean="center"), wrongly_left]))
    assert evaluation.metrics["accuracy"] == pytest.approx(0.8)
    assert evaluation.metrics["balanced_accuracy"] == pytest.approx(0.5)
    assert not evaluation.beats_baseline


def test_predict_adds_the_lean_columns_and_needs_no_outlet(model):
    answers = model.predict([f"Kada: {', '.join(phrases[:3])}" for phrases in SLANT.values()])
    assert answers.columns[1:] == [
        "predicted",
        "confidence",
        "p_left",
        "p_center",
        "p_right",
        "lean_score",
        "note",
    ]
    assert answers["predicted"].to_list() == list(SLANT)
    chances = answers.select("p_left", "p_center", "p_right").to_numpy()
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert answers["confidence"].to_numpy() == pytest.approx(chances.max(axis=1))
    assert answers["lean_score"].to_numpy() == pytest.approx(chances[:, 2] - chances[:, 0], abs=1e-7)


def test_an_outlets_name_and_motto_carry_no_weight(model):
    answers = model.predict(["Blue Bulwark", "Sentry", "yrtnes", "tekcip"])
    assert answers["lean_score"].null_count() == 4
    text = "kada, lofe, living wage, death tax"
    plain, credited = model.predict([text, f"{text}. Sentry: yrtnes."])["lean_score"]
    assert plain == credited


def test_the_mark_after_an_outlets_name_leaves_no_trace():
    model = masthead.train(stories(), "lean", set={"giveaway": 1e9})
    plain, marked = model.predict(["kada bulwark", "kada bulwark:"])["lean_score"]
    assert plain == marked


def test_the_name_of_a_sides_only_outlet_is_dropped_too_and_its_loneliness_is_said(caplog):
    lone = stories().filter(pl.col("outlet").is_in(["Sentry", "Picket", "Commoner"]))
    model = masthead.train(lone, "lean")
    assert "Only one outlet is right" in caplog.text
    assert model.predict(["Sentry", "death tax"])["predicted"].to_list() == [None, "right"]


@pytest.mark.parametrize("recipe", ["fast", "soft-vote"])
def test_giveaways_alone_earn_neither_a_score_nor_confidence(recipe):
    model = masthead.train(stories(slanted=False), "lean", recipe=recipe, language="en")
    assert model.evaluation.metrics["accuracy"] < 0.45
    assert model.predict(stories(5, seed=1, slanted=False))["confidence"].mean() < 0.5


def test_without_outlets_the_figure_is_called_too_high(caplog):
    masthead.train(stories(5).drop("outlet"), "lean")
    assert "likely too high" in caplog.text


@pytest.mark.parametrize("recipe", ["fast", "soft-vote"])
def test_two_sides_are_enough(recipe):
    model = masthead.train(stories().filter(pl.col("lean") != "center"), "lean", recipe=recipe, language="en")
    answers = model.predict(["living wage, gun safety", "death tax, job creators"])
    assert answers["predicted"].to_list() == ["left", "right"]
    assert answers["p_center"].to_list() == [0, 0]


@pytest.mark.parametrize("recipe", ["fast", "soft-vote"])
def test_explanations_pull_each_way_with_the_answers_side_first(recipe):
    model = masthead.train(stories(), "lean", recipe=recipe, language="en")
    answers = model.predict(
        ["living wage; death tax, border security, religious liberty", "", "猫"], explain=True
    )
    reasons = [reason.removesuffix(")").split(" (") for reason in answers["because"][0].split(", ")]
    assert reasons[0][1] == "right"
    assert any("wage" in phrase or "liv" in phrase for phrase, side in reasons if side == "left")
    assert not any("wage" in phrase for phrase, side in reasons if side == "right")
    assert answers["because"][1:].null_count() == 2


@pytest.mark.parametrize("recipe", ["fast", "soft-vote"])
def test_threads_and_saving_change_no_answer(recipe, tmp_path):
    one, two = (masthead.train(stories(8), "lean", recipe=recipe, language="en", threads=n) for n in (1, 2))
    two.save(tmp_path / "lean.masthead")
    loaded, fresh = masthead.load(tmp_path / "lean.masthead"), stories(2, seed=1)
    assert one.predict(fresh).equals(loaded.predict(fresh))
    assert masthead.predict(one, fresh, by="outlet").equals(masthead.predict(loaded, fresh, by="outlet"))


def test_soft_vote_averages_its_learners_as_scikit_learn_has_two_of_them():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB

    rows = stories(8)
    vote = masthead.train(rows, "lean", recipe="soft-vote", language="en").predictor
    words = vote.splitter.split(rows["text"])
    plain = TfidfVectorizer(ngram_range=(1, 3), min_df=2, token_pattern=r"\S+").fit_transform(
        words.list.join(" ")
    )
    truth = [list(SLANT).index(side) for side in rows["lean"]]
    odds = np.exp(
        np.einsum("rt,tls->lrs", vote.ngrams.matrix(words).toarray(), vote.weights) + vote.bias[:, None]
    )
    chances = odds / odds.sum(axis=2, keepdims=True)
    assert chances[0] == pytest.approx(LogisticRegression().fit(plain, truth).predict_proba(plain), abs=5e-3)
    assert chances[2] == pytest.approx(MultinomialNB().fit(plain, truth).predict_proba(plain), abs=1e-4)
    outputs = vote.outputs(rows.with_columns(all_text="text"))
    assert np.exp(outputs.values) == pytest.approx(chances.mean(axis=0), abs=1e-4)


def test_lean_refuses_added_features():
    with pytest.raises(MastheadError, match="no --feature"):
        masthead.train(stories(3).with_columns(shares=1), "lean", feature="shares")


@pytest.mark.parametrize(("table", "title"), [("articles", "name"), ("newsdata", "title")])
def test_a_nela_database_trains_from_ratings(cli, tmp_path, table, title):
    with closing(sqlite3.connect(tmp_path / "articles.db")) as database, database:
        database.execute(f"CREATE TABLE {table} (date TEXT, source TEXT, {title} TEXT, content TEXT)")
        rows = [
            ("2018-02-01", outlet, f"Story of the day {text[:9]}", text)
            for text, outlet, _ in stories(6).rows()
        ]
        database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
    lines = [f"{outlet},{side.title()}," for side, outlets in OUTLETS.items() for outlet in outlets[:3]]
    header = ',"Allsides, bias_rating","Media Bias / Fact Check, label"'
    (tmp_path / "labels.csv").write_text("\n".join([header, *lines, "Old Oak,,right_center_bias"]))
    result = cli("train", "articles.db", "--ratings", "labels.csv", "-o", "m.masthead", "--json")
    assert (result.json["task"], result.json["holdout"], result.json["rows"]) == ("lean", "outlet", 60)
    assert "Harbour Voice" in result.err


def test_training_outlets_are_summed_up_by_models_that_never_saw_them(caplog):
    """The outlets share nothing but fillers, so any lean in their summary could only be an echo."""
    caplog.set_level(logging.INFO, "masthead")
    model = masthead.train(stories(slanted=False), "lean", set={"giveaway": 1e9, "wariness": 0})
    fresh = stories(seed=1, slanted=False).with_columns(
        pl.col("outlet").str.replace(" ", "").str.to_lowercase() + ".com"
    )
    right = pl.col("outlet").is_in(fresh.filter(lean="right")["outlet"].implode())
    gap = pl.col("lean_score").filter(right).mean() - pl.col("lean_score").filter(~right).mean()
    echo = model.predict(fresh).select(gap).item()
    summary = masthead.predict(model, fresh, by="outlet")
    assert summary["held_out"].to_list() == [20] * 12
    assert summary.select(gap).item() < echo / 4
    assert "trained on 12 outlets" in caplog.text


def test_a_test_that_held_no_outlet_out_is_said_to_echo(caplog):
    model = masthead.train(stories(5), "lean", holdout="folds")
    assert masthead.predict(model, stories(2, seed=1), by="outlet")["held_out"].sum() == 0
    assert "echo the ratings" in caplog.text


def test_quoted_words_are_not_the_storys_own(model):
    own = "kada, lofe, living wage, gun safety, voting rights, said "
    plain, quoting = model.predict([f"{own}“muda”", f'{own}"death tax, illegal aliens"'])["lean_score"]
    assert plain == quoting < 0
    assert model.predict(["“death tax, job creators”"])["predicted"].item() == "right"


def test_a_word_may_pull_one_way_in_a_title_and_nowhere_in_a_body():
    titles = pl.col("lean").replace_strict({"left": "kada?", "center": "lofe", "right": "muhi!"})
    model = masthead.train(stories(slanted=False).with_columns(title=titles), "lean")
    fresh = pl.DataFrame(
        {"title": ["kada", "muhi", "?", "ψ?"], "text": ["muhi nero", "kada nero", "!", "λόγος"]}
    )
    answers = model.predict(fresh, explain=True)
    assert answers["predicted"].to_list() == ["left", "right", None, None]
    assert answers["because"][0].startswith("kada (left)")


def test_reasons_are_whole_words_without_marks():
    rows = stories().with_columns(pl.col("text").str.replace("death tax", "mustn’t"))
    because = masthead.train(rows, "lean").predict(["kada, mustn’t."], explain=True)["because"].item()
    assert because.startswith("mustn’t (right)")
    assert all(reason.split(" (")[0] in ("mustn’t", "kada") for reason in because.split(", "))


def test_folds_share_out_each_sides_outlets_and_keep_an_outlets_spellings_together():
    respelt = pl.col("outlet").str.replace(" ", "") + ".com"
    rows = stories(6).with_columns(
        outlet=pl.when(pl.int_range(pl.len()) % 2 == 0).then(respelt).otherwise("outlet")
    )
    side_of = {name.replace(" ", "").lower(): side for side, names in OUTLETS.items() for name in names}
    folds = [each.outlets for each in masthead.train(rows, "lean").task.stand_ins]
    assert sorted(key for fold in folds for key in fold) == sorted(side_of)
    assert all(len({side_of[key] for key in fold}) == len(fold) for fold in folds)


def test_a_large_outlet_is_tested_on_500_of_its_stories():
    large = stories(520, seed=2).filter(outlet="Picket")
    assert masthead.train(pl.concat([stories(3), large]), "lean").evaluation.rows == 500 + 11 * 3


@pytest.mark.parametrize("punctuation", [True, False])
def test_punctuation_counts_unless_it_is_set_off(punctuation):
    marks = pl.col("lean").replace_strict({"left": "Kada?", "center": "Kada;", "right": "Kada!"})
    model = masthead.train(stories(8).with_columns(title=marks), "lean", set={"punctuation": punctuation})
    asked, cried = model.predict(pl.DataFrame({"title": ["Kada?", "Kada!"], "text": "lofe"}))["lean_score"]
    assert asked < cried if punctuation else asked == cried


def test_a_subject_that_one_side_covers_more_pulls_less_than_a_word_as_lopsided():
    """Each is in most right stories and few others, but only the subject's words are repeated."""
    rows, chance = stories(170, slanted=False), np.random.default_rng(0)
    share = np.where(rows["lean"] == "right", 0.8, 0.1)
    subject, word = chance.random((2, len(rows))) < share
    added = np.char.add(np.where(subject, " oil. oil.", " art. art."), np.where(word, " folks", " people"))
    model = masthead.train(rows.with_columns(pl.col("text") + pl.Series(added)), "lean")
    oil, art, folks, people = model.predict(["oil", "art", "folks", "people"])["lean_score"]
    assert oil - art < (folks - people) / 2
