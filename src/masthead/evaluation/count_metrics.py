"""Scores for forecast counts."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.evaluation.intervals import standard_error

Floats = NDArray[np.float64]

_Z_95 = 1.959964


def rmse(forecasts: Floats, counts: Floats) -> float:
    return math.sqrt(np.mean((forecasts - counts) ** 2))


def mae(forecasts: Floats, counts: Floats) -> float:
    return float(np.abs(forecasts - counts).mean())


def spearman(forecasts: Floats, counts: Floats) -> float | None:
    """Ties share their mean rank. None if either side is all one value."""
    if np.ptp(forecasts) == 0 or np.ptp(counts) == 0:
        return None
    return float(np.corrcoef([pl.Series(each).rank().to_numpy() for each in (forecasts, counts)])[0, 1])


def coverage(low: Floats, high: Floats, counts: Floats) -> float:
    return float(((low <= counts) & (counts <= high)).mean())


def rmse_interval(forecasts: Floats, counts: Floats, groups: NDArray[np.uint64]) -> tuple[float, float]:
    """95%. Squared errors are skewed, so it is symmetric in their mean's logarithm."""
    squares = (forecasts - counts) ** 2
    if not squares.any():
        return 0.0, 0.0
    reach = math.exp(_Z_95 * standard_error(squares, groups) / squares.mean() / 2)
    return math.sqrt(squares.mean()) / reach, math.sqrt(squares.mean()) * reach
