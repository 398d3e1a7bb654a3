from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.errors import MastheadError
from masthead.evaluation.calibration import softmax
from masthead.features.stories import ALL_TEXT
from masthead.learners.linear import Linear
from masthead.learners.voters import LEARNERS, Sample
from masthead.tasks.predictors.hybrid import Gate, Opinions
from masthead.tasks.topic import USUAL_SHARPNESS

SAID = ["The striker and the coach", "A minister in the senate", "Bank shares"]


def train(stories, options=None, **settings):
    options = {"holdout": "random"} | (options or {})
    return masthead.train(stories, "section", recipe="committee", set={"rounds": 8} | settings, **options)


@pytest.fixture(scope="module")
def model(make_archive):
    return train(make_archive())


def test_it_answers_with_the_telling_words(model):
    answers = model.predict([*SAID, "привет", None], explain=True)
    assert answers["predicted"].to_list() == ["sport", "politics", "business", None, None]
    assert set(answers["because"][0].split(", ")) == {"striker", "coach"}


def test_the_file_is_the_same_whatever_the_threads_and_answers_alike(model, make_archive, tmp_path):
    model.save(tmp_path / "all.masthead")
    train(make_archive(), {"threads": 1}).save(tmp_path / "one.masthead")
    assert (tmp_path / "all.masthead").read_bytes() == (tmp_path / "one.masthead").read_bytes()
    assert masthead.load(tmp_path / "one.masthead").predict(SAID).equals(model.predict(SAID))


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_alone_tells_two_classes_apart(learner, make_archive):
    model = train(make_archive().filter(pl.col("section") != "business"), learners=learner)
    answers = model.predict(SAID[:2], explain=True)
    assert answers["predicted"].to_list() == ["sport", "politics"]
    assert set(answers["because"][0].split(", ")) <= {"striker", "coach"}


def test_confidence_rises_with_agreement_and_the_majority_beats_one_sure_voice(model):
    def shares(*margins):
        voters = [Linear.zeros(3, model.predictor.ngrams.width) for _ in margins]
        for voter, margin in zip(voters, margins, strict=True):
            voter.bias.flat[:3] = [margin, -margin, -50]
        committee = replace(model.predictor, linear=tuple(voters), trees=None)
        return softmax(committee.outputs(pl.DataFrame({ALL_TEXT: ["goal"]})).values, USUAL_SHARPNESS)[0]

    # The votes and the mean probability, out of four.
    assert shares(50, 50, 50)[0] == pytest.approx(1)
    assert shares(50, 50, -50)[0] == pytest.approx((2 + 2 / 3) / 4, abs=1e-4)
    assert shares(1e-4, 1e-4, -50)[0] == pytest.approx((2 + 1 / 3) / 4, abs=1e-4)


def test_a_bootstrap_sample_keeps_every_class_and_misses_over_a_third():
    labels = np.array([0] * 999 + [1], np.int32)
    drawn, missed = Sample(np.arange(1000), labels, 2).bootstrap(np.random.default_rng(0))
    assert drawn.labels.tolist() == labels.tolist()
    assert set(drawn.matrix) ^ set(missed.matrix) == set(range(1000))
    assert len(missed.labels) == pytest.approx(1000 / np.e, abs=40)


def test_the_dictionary_keeps_the_most_useful_words(make_archive, topic_words):
    committee = train(make_archive(), vocabulary=24, learners="svc").predictor
    telling = [word for words in topic_words.values() for word in words]
    assert committee.ngrams.matrix(pl.Series([telling])).nnz == committee.ngrams.width == 24


def test_the_dictionary_sweep(cli, make_archive):
    make_archive().write_csv("stories.csv")
    command = "compare stories.csv --target section --holdout random --recipe committee --set rounds=5"
    table = cli(*command.split(), "--sweep", "vocabulary=3,100").table
    assert table["vocabulary"].to_list() == ["3", "100", None]
    few, enough, _ = table["accuracy"].cast(pl.Float64)
    assert few < 0.6 < 0.95 < enough


def test_a_dictionarys_phrase_is_one_word(make_archive):
    stories = make_archive(120).with_columns(
        title=pl.when(section="sport").then(pl.col("title") + " red card").otherwise("title")
    )
    model = train(stories, {"dictionary": ["red card"]}, learners="ridge")
    assert model.predict(["A red card", "red"], explain=True)["because"].to_list() == ["red card", None]


def test_bad_settings_and_texts_are_named(make_archive):
    with pytest.raises(MastheadError, match="Did you mean 'ridge'"):
        train(make_archive(30), learners="svc+rige")
    with pytest.raises(MastheadError, match="no words"):
        train(
            make_archive(30).with_columns(title=pl.Series([chr(0x1F600 + n) * 3 for n in range(30)])),
            {"title": "title"},
        )


def opinions(*kinds):
    """A hundred rows of each (length, true class, the network's chance of class 0, the committee's)."""
    lengths, truth, network, committee = np.repeat(kinds, 100, axis=0).T
    chances = (np.column_stack([each, 1 - each]).astype(np.float32) for each in (network, committee))
    return Opinions(*chances, lengths.astype(np.int64), np.ones(len(truth), bool)), truth.astype(np.int32)


def test_the_gate_learns_up_to_which_length_the_committee_helps():
    said, truth = opinions((2, 0, 0.3, 0.9), (3, 1, 0.7, 0.1), (9, 0, 0.9, 0.1))
    gate = Gate.learnt(said, truth)
    assert gate == Gate(3, 0.75)
    assert gate.chances(said)[::100, 0] == pytest.approx([0.75, 0.25, 0.9])


def test_the_network_gets_a_veto_where_help_does_harm():
    said, truth = opinions(*[(5, 0, 0.1, 0.95)] * 3, (5, 0, 0.8, 0.1))
    gate = Gate.learnt(said, truth)
    assert (gate.short, gate.vetoes) == (None, (0,))
    assert not gate.chances(said).argmax(axis=1).any()


def test_without_the_extra_recipes_are_listed_and_training_names_the_install_command(
    python, make_archive, tmp_path
):
    make_archive(60).write_csv(tmp_path / "stories.csv")
    script = """
import sys
sys.modules.update(torch=None, gensim=None, transformers=None)
from typer.testing import CliRunner
from masthead.cli.app import app
print(CliRunner().invoke(app, ["recipes"], catch_exceptions=False).stdout)
for recipe in ("cnn-lstm", "hybrid", "bilstm-xgboost"):
    result = CliRunner().invoke(app, f"train stories.csv --target section -o m --recipe {recipe}")
    print(result.exit_code, *result.stderr.split(), file=sys.stderr)
"""
    outcome = python("-c", script)
    assert all(name in outcome.out for name in ("committee", "cnn-lstm", "hybrid", "bilstm-xgboost"))
    refusals = [line[0] == "2" and 'pip install ".[deep]"' in line for line in outcome.err.splitlines()]
    assert refusals == [True] * 3
