"""From a point forecast to a distribution: how true counts lay around forecasts of its size."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel

Floats = NDArray[np.float64]

RANGE = 0.8
_STEPS = 200
_LEVELS = (np.arange(_STEPS) + 0.5) / _STEPS
_ROWS_A_BAND = 150
_MOST_BANDS = 10
_FEWEST_ROWS = 5
_FREAK = 5


def tamed(counts: Floats) -> Floats:
    """With freaks cut down to a few times the top hundredth, so that one cannot set a level or a mean."""
    if not counts.any():
        return counts
    return counts.clip(max=_FREAK * np.quantile(counts[counts > 0], 0.99, method="lower"))


@dataclass(frozen=True)
class Spread:
    """Quantiles of the ratio of count to scale, for bands of the scale. A scale is a positive forecast.

    Ratios keep a zero a zero and make no assumption about the tail. Between bands they are interpolated.
    Until it is fitted, the ratios are exponential.
    """

    bands: Floats = field(default_factory=lambda: np.zeros(1))
    """The logarithm of each band's middle scale, rising."""
    ratios: Floats = field(default_factory=lambda: -np.log1p(-_LEVELS)[np.newaxis])

    def __post_init__(self) -> None:
        if self.ratios.shape != (len(self.bands), _STEPS) or self.bands.ndim != 1 or not len(self.bands):
            raise ValueError("the ratios do not fit their bands")

    @classmethod
    def of(cls, scales: Floats, counts: Floats) -> Self:
        if len(counts) < _FEWEST_ROWS:
            return cls()
        order = scales.argsort(kind="stable")
        parts = np.array_split(order, min(len(order) // _ROWS_A_BAND, _MOST_BANDS) + 1)
        # Neighbouring bands overlap by half, which steadies their tails.
        windows = [np.concatenate(parts[first : first + 2]) for first in range(max(len(parts) - 1, 1))]
        bands = np.array([np.log(np.median(scales[rows])) for rows in windows])
        # By Weibull's positions a new row falls under a quantile as often as its level says.
        ratios = [np.quantile(counts[rows] / scales[rows], _LEVELS, method="weibull") for rows in windows]
        return cls(bands, np.array(ratios))

    def around(self, scales: Floats, forecasts: Floats, busy: float, whole: bool) -> Floats:
        """Five rows: the mean, the median, both ends of the range and the chance of reaching `busy`.

        `forecasts` are each story's mean and median, which are filled in where they are NaN. `whole` says
        that counts are whole numbers.
        """
        answers, least = np.empty((5, len(scales))), math.ceil(busy) - 0.5 if whole else float(busy)
        _answer(self.bands, self.ratios, scales, forecasts, least, whole, answers)
        return answers


@inlined
def _place_among(knots: Floats, value: float) -> float:
    """Where a value lies among rising knots, from 0 to the last one's index."""
    # Halving without a branch, since the processor could never guess one.
    first, left = 0, len(knots)
    while left > 1:
        first += (left >> 1) * (knots[np.uint64(first + (left >> 1))] <= value)
        left -= left >> 1
    if first == len(knots) - 1 or not value > knots[first]:
        return float(first)
    return float(first + (value - knots[first]) / (knots[first + 1] - knots[first]))


@inlined
def _quantile(ratios: Floats, level: float) -> float:
    place = min(max(0.0, level * _STEPS - 0.5), _STEPS - 1)
    step = int(place)
    return float(ratios[step] + (ratios[min(step + 1, _STEPS - 1)] - ratios[step]) * (place - step))


@inlined
def _chance_of(ratios: Floats, least: float) -> float:
    """That the ratio is `least` or more. Past the largest one seen, it falls as a power."""
    if least <= 0 or least < ratios[0]:
        return 1.0
    within = 1 - (_place_among(ratios, least) + 0.5) / _STEPS
    return within if least <= ratios[-1] else float(within * (ratios[-1] / least) ** 3)


@inlined
def _between(lower: float, upper: float, onward: float) -> float:
    return lower + (upper - lower) * onward


@kernel
def _answer(
    bands: Floats,
    ratios: Floats,
    scales: Floats,
    forecasts: Floats,
    least: float,
    whole: bool,
    answers: Floats,
) -> None:
    half_step, steps_a_count, tail = 0.5 * whole, 1.0 if whole else 1e12, (1 - RANGE) / 2
    means = [sum(band) / _STEPS for band in ratios]
    for story, scale in enumerate(scales):
        place = _place_among(bands, math.log(scale))
        band, onward, following = int(place), place - int(place), min(int(place) + 1, len(bands) - 1)
        lower, upper, mean, median = ratios[band], ratios[following], forecasts[story, 0], forecasts[story, 1]
        if math.isnan(mean):
            mean = scale * _between(means[band], means[following], onward)
        if math.isnan(median):
            median = scale * _between(_quantile(lower, 0.5), _quantile(upper, 0.5), onward)
        median = np.rint(median * steps_a_count) / steps_a_count
        low = scale * _between(_quantile(lower, tail), _quantile(upper, tail), onward)
        low = min(np.rint(low * steps_a_count) / steps_a_count, median)
        # Where many counts are zero, none lies under `low`; `high` comes down to keep the range at 80%.
        edge = (low - half_step) / scale
        level = RANGE + 1 - _between(_chance_of(lower, edge), _chance_of(upper, edge), onward)
        # A whole number stands for the half step above it too.
        high = scale * _between(_quantile(lower, level), _quantile(upper, level), onward) - half_step
        high = max(np.rint(high * steps_a_count) / steps_a_count, median)
        chance = _between(_chance_of(lower, least / scale), _chance_of(upper, least / scale), onward)
        for column, value in enumerate((mean, median, low, high, chance)):
            answers[column, story] = value
