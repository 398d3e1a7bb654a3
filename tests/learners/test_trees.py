from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.learners.trees import Trees, Watched
from masthead.learners.trees_flat import FlatTrees

MATRIX = np.random.default_rng(0).random((400, 4), np.float32)
TARGET = 10.0 * (MATRIX[:, 2] > 0.5)
SAMPLED = {"max_depth": 3, "subsample": 0.7, "colsample_bynode": 0.7}


def fit(matrix=MATRIX, work=None, **choices):
    return Trees.fit(matrix, TARGET, rounds=40, parameters=SAMPLED, work=work or Work(), **choices)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_step_is_learnt_and_credited_to_its_column(form):
    trees = fit(form(MATRIX))
    assert np.abs(trees.predict(form(MATRIX)) - TARGET).mean() < 0.2
    assert np.abs(trees.contributions(form(MATRIX))[:, 2] - (TARGET - TARGET.mean())).mean() < 0.5
    assert trees.gains().argmax() == 2


def test_only_the_seed_changes_a_fit():
    side_by_side = Work(threads=2).map(
        lambda work: fit(work=work).native.tobytes(), [Work(2), Work(2, seed=1)]
    )
    assert [each == fit(work=Work(1)).native.tobytes() for each in side_by_side] == [True, False]


@pytest.mark.parametrize("start", [0.0, 5.0])
def test_watched_rows_keep_the_rounds_that_suit_them_best(start):
    # Each round halves the way left to 8, so the second lands on the watched rows' 6.
    margins, rows = np.full(400, start), np.ones(400)
    trees = Trees.fit(
        MATRIX,
        margins + 8 * rows,
        rounds=10**6,
        parameters={"eta": 0.5, "lambda": 0},
        work=Work(),
        start=margins,
        watched=Watched(MATRIX, margins + 6 * rows, margins),
    )
    assert len(trees.nodes()) == 2
    assert trees.predict(MATRIX, margins) == pytest.approx(start + 6)


def test_a_fit_can_be_cancelled():
    with pytest.raises(CancelledError):
        fit(work=Work(cancelled=lambda: True))


def test_damaged_trees_get_a_clear_message():
    with pytest.raises(MastheadError, match="damaged"):
        Trees(np.frombuffer(b"not trees", np.uint8), 4).predict(MATRIX)


def test_flat_trees_agree_with_xgboost():
    gaps = np.where(np.random.default_rng(1).random(MATRIX.shape) < 0.2, np.float32("nan"), MATRIX)
    start = MATRIX[:, 0].copy()
    trees = fit(gaps, start=start, weights=1 + MATRIX[:, 1])
    flat = FlatTrees.of(trees)
    assert flat.predict(gaps, start) == pytest.approx(trees.predict(gaps, start), abs=1e-4)
    assert (
        flat.predict(np.tile(gaps, (9, 1)), np.tile(start, 9)) == np.tile(flat.predict(gaps, start), 9)
    ).all()
    assert flat.contributions(gaps) == pytest.approx(trees.contributions(gaps), abs=1e-4)
    with pytest.raises(ValueError, match="do not fit"):
        replace(flat, links=flat.links * 0)
