import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from masthead import MastheadError, TextClassifier


@pytest.fixture(scope="module")
def examples(make_archive):
    archive = make_archive(150)
    return archive["title"].to_list(), archive["section"].to_list()


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("names", [("b", "007", "体育"), (30, -1, 2), (True, False, False)])
def test_labels_come_back_in_their_own_type_from_any_container(examples, container, names):
    texts, labels = examples[0], list(names) * 50
    model = TextClassifier().fit(container(texts), container(labels))
    assert model.classes_.tolist() == sorted(set(names))
    assert model.predict(container(texts)).tolist() == labels
    assert model.classes_[model.predict_proba(texts).argmax(axis=1)].tolist() == labels


def test_a_clone_keeps_the_parameters_and_is_not_fitted(examples):
    model = TextClassifier(set={"cost": 2}, seed=3).fit(*examples)
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(MastheadError, match="not fitted"):
        clone(model).predict(["goal"])


def test_it_ends_a_pipeline_and_is_cross_validated(examples):
    texts, labels = examples
    pipeline = make_pipeline(FunctionTransformer(lambda table: table["title"]), TextClassifier())
    table = pd.DataFrame({"title": texts})
    assert pipeline.fit(table, labels).score(table, labels) == 1
    assert cross_val_score(pipeline, table, labels, cv=3).min() > 0.9
    assert (
        cross_val_score(TextClassifier(), texts, np.array(labels) == "sport", scoring="roc_auc").min() > 0.9
    )
    assert CalibratedClassifierCV(TextClassifier(), cv=2).fit(texts, labels).predict(["goal"])[0] == "sport"


def test_a_grid_search_finds_the_setting_that_learns(examples):
    grid = {"set": [{"cost": 1e-6, "bayes": 0}, {"cost": 1}]}
    search = GridSearchCV(TextClassifier(), grid, cv=3, scoring="neg_log_loss").fit(*examples)
    assert search.best_params_ == {"set": {"cost": 1}}


def test_a_pickled_classifier_answers_alike(examples):
    model = TextClassifier().fit(*examples)
    before = model.decision_function(examples[0])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(examples[0]), before)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("ab", ["x", "y"], "not one string"),
        (["a", "b", "c"], ["x", "y"], "3 texts and 2 labels"),
        (["a", "b"], ["x", "x"], "classes"),
        (["a", "b", "c"], ["x", "y", None], "missing"),
        (["a", "b", "c"], pd.Series(["x", "y", None]), "missing"),
        (["a", "b", "c"], [0, 1, float("nan")], "missing"),
    ],
)
def test_bad_examples_are_explained(texts, labels, message):
    with pytest.raises(MastheadError, match=message):
        TextClassifier().fit(texts, labels)
