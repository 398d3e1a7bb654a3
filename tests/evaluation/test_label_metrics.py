import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from masthead.evaluation.label_metrics import Tally, auroc

TRUTH = np.random.default_rng(0).choice(4, 300, p=[0.6, 0.25, 0.1, 0.05]).astype(np.int32)


def test_scores_are_scikit_learns_with_no_answer_counted_as_wrong():
    random = np.random.default_rng(1)
    predicted = np.where(random.random(300) < 0.5, TRUTH, random.integers(-1, 5, 300)).astype(np.int32)
    tally = Tally.of(TRUTH, predicted, 6)  # class 4 is only ever predicted, and class 5 is absent
    expected = metrics.precision_recall_fscore_support(TRUTH, predicted, labels=range(6), zero_division=0)
    np.testing.assert_allclose([tally.precision, tally.recall, tally.f1, tally.actual], expected)
    assert tally.accuracy == pytest.approx(metrics.accuracy_score(TRUTH, predicted))
    assert tally.macro_f1 == pytest.approx(expected[2][:5].mean())


def test_auroc_is_scikit_learns_one_against_one_even_with_ties():
    scores = np.random.default_rng(2).integers(2, size=(300, 4)) + np.eye(4)[TRUTH] / 2
    probabilities = softmax(scores, axis=1).astype(np.float32)
    expected = metrics.roc_auc_score(TRUTH, probabilities, multi_class="ovo")
    assert auroc(TRUTH, probabilities) == pytest.approx(expected)


def test_auroc_needs_two_classes_that_the_model_knows():
    assert auroc(np.array([0, 0, 2], np.int32), np.full((3, 2), 0.5, np.float32)) is None
