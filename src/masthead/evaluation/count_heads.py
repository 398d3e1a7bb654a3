"""From a score to a mean and a median, for counts that are ratios to a site's level.

Learners fit a low power of the ratio, which one huge count cannot sway. The mean lies above what that
gives back and the median often below, so each gets a curve of its own.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_POWER, _OFFSET = 0.25, 0.05
_DOUBT = 4.0
"""A slope is halved when its square is this many times its variance."""
_ROWS_A_KNOT, _MOST_KNOTS = 200, 12


def damped(ratios: Floats) -> Floats:
    return np.asarray(((ratios + _OFFSET) ** _POWER - 1) / _POWER)


def _undamped(scores: NDArray[Any]) -> Floats:
    """The ratio plus the offset, which keeps the order of the lowest scores."""
    return np.asarray((1 + _POWER * scores.astype(np.float64)).clip(min=0.01) ** (1 / _POWER))


@dataclass(frozen=True)
class Heads:
    floor: float
    slope: float
    knots: Floats
    medians: Floats
    """At each knot. Beyond the ends, they go on in proportion."""

    def __post_init__(self) -> None:
        if self.knots.shape != self.medians.shape or not len(self.knots):
            raise ValueError("the medians do not fit their knots")

    @classmethod
    def fit(cls, scores: NDArray[Any], ratios: Floats, weights: Floats) -> Self:
        """`scores` are forecasts of the damped ratios."""
        typical = _undamped(scores)
        parts = np.array_split(
            typical.argsort(kind="stable"), min(len(scores) // _ROWS_A_KNOT + 1, _MOST_KNOTS)
        )
        knots = np.array([np.median(typical[rows]) for rows in parts])
        shares = [
            np.quantile(ratios[rows] / typical[rows], 0.5, weights=weights[rows], method="inverted_cdf")
            for rows in parts
        ]
        return cls(
            *_mean_line(_less_offset(typical), ratios, weights), knots, np.maximum.accumulate(knots * shares)
        )

    def mean_and_median(self, scores: NDArray[Any]) -> tuple[Floats, Floats]:
        typical = _undamped(scores)
        beyond = typical / typical.clip(self.knots[0], self.knots[-1])
        return self.floor + self.slope * _less_offset(typical), beyond * np.interp(
            typical, self.knots, self.medians
        )


def _less_offset(typical: Floats) -> Floats:
    """Smoothly, so that it stays above zero."""
    return typical**3 / (typical**2 + _OFFSET * typical + _OFFSET**2)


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
    return max(float(mean - slope * middle), 0.0), float(slope)
