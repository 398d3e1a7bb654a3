import numpy as np
import pytest

from masthead.evaluation.count_calibration import Spread

LEVELS = (np.arange(200) + 0.5) / 200
# Ratios are uniform from 0 to 2 at a scale of 10, and from 0 to 4 at a scale of 1,000.
SPREAD = Spread(np.log([10.0, 1000.0]), np.array([2 * LEVELS, 4 * LEVELS]))


def around(scale, busy, forecasts=(np.nan, np.nan), whole=False):
    return SPREAD.around(np.array([float(scale)]), np.array([forecasts], float), busy, whole)[:, 0]


@pytest.mark.parametrize(("scale", "top"), [(1, 2), (10, 20), (1000, 4000), (5000, 20_000)])
def test_at_and_beyond_a_band_its_own_ratios_hold(scale, top):
    assert around(scale, 0.75 * top) == pytest.approx([top / 2, top / 2, 0.1 * top, 0.9 * top, 0.25])


def test_between_bands_both_count_by_the_logarithm():
    mean, median, low, _, chance = around(100, 100)
    assert (mean, median, low, chance) == pytest.approx((150, 150, 30, (0.5 + 0.75) / 2))


def test_given_forecasts_stay_and_the_range_holds_the_median():
    assert around(10, 0, (7.5, 19.4), whole=True) == pytest.approx([7.5, 19, 2, 19, 1])


def test_past_the_largest_ratio_the_chance_falls_as_a_cube():
    assert around(10, 2 * 19.95)[4] == pytest.approx(0.0025 / 8)
