import numpy as np
import pytest

from masthead.tasks.lean_weights import balanced_weights, even_sample, level_subjects


def test_sides_weigh_the_same_and_a_large_outlet_little_more_than_a_small_one():
    cells = np.repeat([0, 1, 2], [4950, 50, 10])
    says = np.bincount(cells, balanced_weights(cells, np.array([0, 0, 1])))
    assert says[0] + says[1] == pytest.approx(says[2])
    assert says[0] / says[1] == pytest.approx(0.99 / 0.5)


def test_sides_get_about_an_equal_say_on_each_subject():
    sides, subjects = np.repeat([0, 0, 1, 1], [90, 10, 10, 90]), np.repeat([0, 1, 0, 1], [90, 10, 10, 90])
    weights = level_subjects(np.ones(200), sides, subjects)
    # Each side is imagined to have 5 more stories on each subject: a tenth of the mean 50.
    assert weights[90] / weights[0] == pytest.approx(95 / 15)
    assert np.bincount(sides, weights) == pytest.approx([100, 100])


def test_one_subject_leaves_the_weights_as_they_are_even_without_a_side():
    weights = np.array([0.5, 1, 1.5])
    assert level_subjects(weights, np.array([0, 0, 2]), np.zeros(3, int)) == pytest.approx(weights)


@pytest.mark.parametrize(
    ("least", "most", "expected"),
    [(0, 1e9, [20, 20, 5]), (850, 1e9, [50, 30, 5]), (0, 120, [4, 4, 4]), (1e6, 1e9, [100, 30, 5])],
)
def test_a_sample_takes_alike_from_every_outlet_within_its_bounds(least, most, expected):
    cells = np.repeat([0, 1, 2], [100, 30, 5])
    rows = even_sample(cells, np.full(135, 10), 200, least, most, seed=0)
    assert np.bincount(cells[np.unique(rows)]).tolist() == expected
