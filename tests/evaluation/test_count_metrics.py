import numpy as np
import pytest
import scipy.stats

from masthead.evaluation.count_metrics import coverage, mae, rmse, rmse_interval, spearman


def test_errors_and_coverage():
    forecasts, counts = np.array([1.0, 5, 10, 0]), np.array([4.0, 1, 10, 0])
    assert (rmse(forecasts, counts), mae(forecasts, counts)) == (2.5, 1.75)
    assert coverage(forecasts, forecasts + 3, counts) == 0.75


def test_spearman_agrees_with_scipy_on_ties():
    forecasts, noise = np.random.default_rng(0).poisson(2, (2, 200)).astype(float)
    counts = forecasts + noise
    assert spearman(forecasts, counts) == pytest.approx(scipy.stats.spearmanr(forecasts, counts).statistic)
    assert spearman(np.zeros(200), counts) is None


def test_the_interval_holds_the_true_rmse_95_times_in_100():
    samples, groups = np.random.default_rng(0).normal(0, 7, (400, 300)), np.arange(300, dtype=np.uint64)
    low, high = np.array([rmse_interval(np.zeros(300), counts, groups) for counts in samples]).T
    assert ((low < 7) & (high > 7)).mean() == pytest.approx(0.95, abs=0.03)
