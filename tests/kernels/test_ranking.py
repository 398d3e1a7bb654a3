import numba
import numpy as np
import pytest

from masthead.kernels.ranking import PLACES, keep_best


@numba.njit
def rank(offered, items, scores):
    for item in range(len(offered)):
        keep_best(items, scores, item, offered[item])


@pytest.mark.parametrize("count", [1, PLACES - 1, PLACES, 500])
def test_the_best_are_kept_as_by_a_stable_sort(count):
    offered = np.random.default_rng(count).integers(1, 40, count).astype(np.float32)
    items, scores = np.zeros(PLACES, np.uint32), np.zeros(PLACES, np.float32)
    rank(offered, items, scores)
    best = np.argsort(-offered, kind="stable")[:PLACES]
    assert items[:count].tolist() == best.tolist()
    assert scores.tolist() == offered[best].tolist() + [0] * (PLACES - len(best))
