import numpy as np
import pytest
from scipy import special

from masthead.evaluation.calibration import fit_sharpness, softmax


def test_softmax_is_scipys_even_for_huge_scores_and_leaves_them_alone():
    scores = np.array([[0.2, -1, 0.5], [3000, 0, -3000]], np.float32)
    np.testing.assert_allclose(softmax(scores, 2.5), special.softmax(2.5 * scores, axis=1), atol=1e-6)
    assert scores[1, 0] == 3000


@pytest.mark.parametrize("sharpness", [0.7, 2.0])
def test_the_sharpness_that_made_the_labels_is_recovered(sharpness):
    random = np.random.default_rng(0)
    scores = random.normal(size=(30_000, 5)).astype(np.float32)
    truth = (sharpness * scores + random.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    assert fit_sharpness(scores, truth, prior=3.5) == pytest.approx(sharpness, rel=0.05)


def test_three_right_answers_do_not_buy_certainty():
    scores = np.eye(3, dtype=np.float32)
    sharpness = fit_sharpness(scores, np.arange(3, dtype=np.int32), prior=3.5)
    assert softmax(scores, sharpness).max() == pytest.approx(4 / 5, abs=0.01)
