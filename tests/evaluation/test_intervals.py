import numpy as np
import pytest
from scipy import stats

from masthead.evaluation.intervals import share_interval, standard_error, surely_positive


def alone(rows):
    return np.arange(rows, dtype=np.uint64)


@pytest.mark.parametrize(("right", "rows"), [(0, 10), (12, 12), (1, 2), (7, 20), (780, 1000)])
def test_the_interval_of_independent_rows_is_wilsons(right, rows):
    expected = stats.binomtest(right, rows).proportion_ci(method="wilson")
    assert share_interval(np.arange(rows) < right, alone(rows)) == pytest.approx(tuple(expected), abs=1e-6)


def test_copies_of_rows_add_no_certainty():
    hits = np.arange(40) < 30
    assert share_interval(hits.repeat(25), alone(40).repeat(25)) == pytest.approx(
        share_interval(hits, alone(40))
    )
    values = np.random.default_rng(0).normal(size=40)
    assert standard_error(values.repeat(25), alone(40).repeat(25)) == pytest.approx(stats.sem(values))


@pytest.mark.parametrize(
    ("wins", "losses", "sure"),
    [(1, 0, False), (30, 25, False), (30, 10, True), (10, 30, False), (0, 0, False)],
)
def test_a_gain_is_sure_only_when_it_is_beyond_chance(wins, losses, sure):
    gains = np.repeat([1.0, -1.0, 0.0], [wins, losses, 0 if wins == 1 else 50])
    assert surely_positive(gains, alone(len(gains))) is sure
