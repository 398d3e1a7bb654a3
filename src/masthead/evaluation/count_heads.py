"""From a score to a mean and a median, for counts that are ratios to a site's level.

Learners fit a low power of the ratio, which one huge count cannot sway. The mean lies above what that
gives back and the median often below, so each gets a line of its own.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_POWER, _OFFSET = 0.25, 0.05
_DOUBT = 4.0
"""A slope is halved when its square is this many times its variance."""
_MOST_ROWS_FOR_MEDIAN = 8000


def damped(ratios: Floats) -> Floats:
    return np.asarray(((ratios + _OFFSET) ** _POWER - 1) / _POWER)


def undamped(scores: NDArray[Any]) -> Floats:
    return np.asarray(
        ((1 + _POWER * scores.astype(np.float64)).clip(min=0) ** (1 / _POWER) - _OFFSET).clip(0)
    )


@dataclass(frozen=True)
class Heads:
    floor: float
    slope: float
    silent: float
    """Below this most stories draw nothing, so the median is zero."""
    median_slope: float

    @classmethod
    def fit(cls, scores: NDArray[Any], ratios: Floats, weights: Floats) -> Self:
        """`scores` are forecasts of the damped ratios."""
        typical, step = undamped(scores), -(-len(scores) // _MOST_ROWS_FOR_MEDIAN)
        return cls(
            *_mean_line(typical, ratios, weights),
            *_median_line(typical[::step], ratios[::step], weights[::step]),
        )

    def mean_and_median(self, scores: NDArray[Any]) -> tuple[Floats, Floats]:
        typical = undamped(scores)
        return self.floor + self.slope * typical, self.median_slope * (typical - self.silent).clip(min=0)


def _mean_line(typical: Floats, ratios: Floats, weights: Floats) -> tuple[float, float]:
    """Least squares, flattened as far as the slope is in doubt, and nowhere negative."""
    middle, mean = np.average(typical, weights=weights), np.average(ratios, weights=weights)
    leverage = weights * (typical - middle)
    scatter, joint = (leverage * (typical - middle)).sum(), (leverage * (ratios - mean)).sum()
    if joint <= 0 or scatter < 1e-12:
        return float(mean), 0.0
    slope = joint / scatter
    variance = ((leverage * (ratios - mean - slope * (typical - middle))) ** 2).sum() / scatter**2
    slope = min(slope**3 / (slope**2 + _DOUBT * variance), mean / middle)
    return float(mean - slope * middle), float(slope)


def _median_line(typical: Floats, ratios: Floats, weights: Floats) -> tuple[float, float]:
    """Least absolute error: for each start that is tried, the best slope is a weighted median."""
    starts = [*np.quantile(typical, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9]), *typical.mean() * np.arange(3) / 10]
    lines = [((weights * ratios).sum(), 0.0, 0.0)]
    for start in starts:
        above = (typical - start).clip(min=0)
        if (rows := above > 1e-9).any():
            slopes = ratios[rows] / above[rows]
            slope = np.quantile(slopes, 0.5, weights=(weights * above)[rows], method="inverted_cdf")
            lines.append(((weights * np.abs(ratios - slope * above)).sum(), float(start), float(slope)))
    return min(lines)[1:]
