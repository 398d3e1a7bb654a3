import numpy as np
import pytest

from masthead.archive.executor import Work

pytest.importorskip("torch", reason="recipe best needs the extra deep")
from masthead.learners.head_fitting import fit_hidden, fit_linear

VECTORS = np.random.default_rng(0).normal(3, 1, (600, 6)).astype(np.float16)
FITTED, FRESH = np.arange(400), np.arange(400, 600)
UNLIKE = (VECTORS[:, 0] > 3) != (VECTORS[:, 1] > 3)
"""No line parts these from the others."""


def test_the_linear_head_is_scikit_learns_ridge():
    from sklearn.linear_model import Ridge

    chance, exact = np.random.default_rng(1), VECTORS.astype(np.float64)
    targets, weights = exact[FITTED] @ chance.normal(size=(6, 2)), chance.uniform(0.1, 2, 400)
    weights /= weights.mean()
    variance = np.cov(exact[FITTED].T, aweights=weights, bias=True).trace()
    ridge = Ridge(alpha=20 * variance).fit(exact[FITTED], targets, weights)
    head = fit_linear(VECTORS, FITTED, targets, weights, penalty=20)
    np.testing.assert_allclose(head.scores(VECTORS[FRESH]), ridge.predict(exact[FRESH]), atol=1e-3)


def test_the_hidden_layer_learns_what_no_line_can_and_knows_its_slopes():
    head = fit_hidden(VECTORS, FITTED, UNLIKE[FITTED].astype(np.int32), 2, Work())
    assert (head.scores(VECTORS[FRESH]).argmax(axis=1) == UNLIKE[FRESH]).mean() > 0.85
    at = VECTORS[0].astype(np.float32)
    leads = np.diff(head.scores(np.vstack([at, at + 1e-3 * np.eye(6)])), axis=1)[:, 0] / 2
    np.testing.assert_allclose(head.slopes(at, 1), (leads[1:] - leads[0]) / 1e-3, atol=0.02)


def test_the_hidden_layer_learns_several_labels_alike_on_any_thread():
    truth = np.column_stack([UNLIKE, VECTORS[:, 2] > 4])
    first, second = Work(2).map(lambda _: fit_hidden(VECTORS, FITTED, truth[FITTED], 2, Work()), [0, 1])
    assert ((first.scores(VECTORS[FRESH]) > 0) == truth[FRESH]).mean(axis=0).min() > 0.85
    assert (first.scores(VECTORS) == second.scores(VECTORS)).all()
