import numpy as np
import pytest

from masthead.tasks.lean_weights import balanced_weights, even_sample


def test_sides_weigh_the_same_and_a_large_outlet_little_more_than_a_small_one():
    cells = np.repeat([0, 1, 2], [4950, 50, 10])
    says = np.bincount(cells, balanced_weights(cells, np.array([0, 0, 1])))
    assert says[0] + says[1] == pytest.approx(says[2])
    assert says[0] / says[1] == pytest.approx(0.99 / 0.5)


@pytest.mark.parametrize(
    ("least", "most", "expected"),
    [(0, 1e9, [20, 20, 5]), (850, 1e9, [50, 30, 5]), (0, 120, [4, 4, 4]), (1e6, 1e9, [100, 30, 5])],
)
def test_a_sample_takes_alike_from_every_outlet_within_its_bounds(least, most, expected):
    cells = np.repeat([0, 1, 2], [100, 30, 5])
    rows = even_sample(cells, np.full(135, 10), 200, least, most, seed=0)
    assert np.bincount(cells[np.unique(rows)]).tolist() == expected
