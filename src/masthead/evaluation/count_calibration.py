"""From a point forecast to a distribution: how true counts lay around forecasts of its size."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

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
        if self.ratios.shape != (len(self.bands), _STEPS) or not len(self.bands):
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

    def mean(self, scales: Floats) -> Floats:
        return np.asarray(scales * np.interp(np.log(scales), self.bands, self.ratios.mean(axis=1)))

    def quantile(self, scales: Floats, levels: float | Floats) -> Floats:
        step, onward = _split(np.clip(levels * np.float64(_STEPS) - 0.5, 0, _STEPS - 1))
        following = np.minimum(step + 1, _STEPS - 1)
        ratios = sum(
            share * (self.ratios[band, step] * (1 - onward) + self.ratios[band, following] * onward)
            for band, share in self._nearest_bands(scales)
        )
        return scales * ratios

    def chance_of(self, scales: Floats, least: float | Floats) -> Floats:
        """That the count is `least` or more. Past the largest ratio seen, it falls as a power."""
        wanted, chances = least / scales, np.zeros(len(scales))
        for bands, shares in self._nearest_bands(scales):
            for band, ratios in enumerate(self.ratios):
                rows = np.flatnonzero(bands == band)
                within = 1 - np.interp(wanted[rows], ratios, _LEVELS, left=0)
                beyond = np.minimum(ratios[-1] / np.maximum(wanted[rows], 1e-12), 1) ** 3
                chances[rows] += shares[rows] * within * beyond
        return np.where(wanted <= 0, 1, chances.clip(0, 1))

    def _nearest_bands(self, scales: Floats) -> list[tuple[NDArray[np.int64], Floats]]:
        """The band on either side of each scale, with its share."""
        band, onward = _split(np.interp(np.log(scales), self.bands, np.arange(len(self.bands))))
        return [(band, 1 - onward), (np.minimum(band + 1, len(self.bands) - 1), onward)]


def _split(places: Any) -> tuple[NDArray[np.int64], Floats]:
    whole, part = np.divmod(places, 1)
    return whole.astype(np.int64), part
