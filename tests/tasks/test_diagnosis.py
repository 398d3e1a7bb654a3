import numpy as np
import polars as pl
import pytest

import masthead
from masthead.tasks.diagnosis_chances import ChanceStep, chance_steps
from masthead.tasks.diagnosis_labels import LabelDiagnosis


def test_chances_fall_into_tenths_with_certainty_in_the_last():
    steps = chance_steps(np.array([0.0, 0.3, 0.34, 0.9, 1.0]), np.array([False, True, False, True, True]))
    assert steps == (
        ChanceStep(0.0, 1, 0.0, 0),
        ChanceStep(0.3, 2, pytest.approx(0.32), 1),
        ChanceStep(0.9, 2, pytest.approx(0.95), 2),
    )


def test_confusions_and_confidence_add_up_to_the_evaluation(make_archive):
    model = masthead.train(make_archive(noise=0.3), "section")
    labels, evaluation = model.diagnosis.labels, model.evaluation
    right = round(evaluation.metrics["accuracy"] * evaluation.rows)
    assert sum(rows for truth, answer, rows in labels.confusions if truth == answer) == right
    assert sum(step.came_true for step in labels.confidence) == right
    assert labels.confusions[:, 2].sum() == sum(step.rows for step in labels.confidence) == evaluation.rows


def test_the_model_keeps_no_word_that_only_one_story_and_its_copies_have():
    titles = [f"{topic} private{topic}{letter}" for topic in ("goal", "vote") for letter in "abcdefghij"] * 2
    model = masthead.train(pl.DataFrame({"title": titles, "desk": [title[:4] for title in titles]}), "desk")
    assert model.diagnosis.labels.words == {"goal": ("goal",), "vote": ("vote",)}


def test_the_diagnosis_survives_the_model_file(topic_model, topic_model_file):
    saved, loaded = topic_model.diagnosis.labels, masthead.load(topic_model_file).diagnosis.labels
    assert (loaded.names, loaded.words, loaded.confidence) == (saved.names, saved.words, saved.confidence)
    assert loaded.confusions.tolist() == saved.confusions.tolist()


def test_confusions_of_labels_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        LabelDiagnosis(("a", "b"), np.array([[0, 2, 5]]), (), {})
