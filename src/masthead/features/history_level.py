"""A site's level: the mean count of its latest stories, at each point of its history."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead.features.history import Places, Timeline

_SHARE = 0.02
"""Of the stories so far, how many of the latest make the level."""
_FEWEST = 30
_PRECISION = 0.08
"""Heavier tails widen the window until its mean is about this close."""
_MOST_POINTS = 1000
_RECENT_SHARE = 0.1


@dataclass(frozen=True)
class Level:
    places: NDArray[np.int64]
    levels: NDArray[np.float64]
    """From when that many stories were finished. The first, for none, is the overall mean."""
    recent: int = 0
    """How many of the latest dated stories are enough to check the present level on."""

    def __post_init__(self) -> None:
        if self.places.shape != self.levels.shape or self.places[:1].tolist() != [0]:
            raise ValueError("the levels do not fit their places")

    @classmethod
    def fit(cls, counts: NDArray[np.float64], timeline: Timeline) -> tuple[Self, NDArray[np.float64]]:
        """Also each story's level, itself included, which bounds the ratio of its count to that level."""
        # A trace of a count keeps the level of a silent stretch above zero.
        trace = counts[counts > 0].min() if counts.any() else 1e-9
        overall = (counts.sum() + trace) / len(counts)
        levels, dated = np.full(len(counts), overall), timeline.order[: timeline.dated]
        if not len(dated):
            return cls(np.zeros(1, np.int64), levels[:1]), levels
        ordered = counts[dated]
        ratios = (ordered / _trailing_means(ordered, trace, 2 * _FEWEST))[len(dated) // 2 :]
        fewest = max(_FEWEST, int(ratios.var() / max(ratios.mean() * _PRECISION, 1e-9) ** 2))
        levels[dated] = means = _trailing_means(ordered, trace, fewest)
        places = np.unique(np.linspace(1, len(dated), _MOST_POINTS).round().astype(np.int64))
        recent = min(len(dated), max(fewest, int(_RECENT_SHARE * len(dated))))
        return cls(np.append(0, places), np.append(overall, means[places - 1]), recent), levels

    def checked(self, counts: NDArray[np.float64], ratios: NDArray[np.float64]) -> Self:
        """With the present level halfway to the one at which a model's `ratios` fit the `recent` counts.

        A big story raises the level and teaches the model its words, and would otherwise count twice.
        """
        if not ratios.sum() > 0:
            return self
        present = (self.levels[-1] + counts.sum() / ratios.sum()) / 2
        return replace(self, levels=np.append(self.levels[:-1], present))

    def at(self, visible: Places) -> NDArray[np.float64]:
        return self.levels[self.places.searchsorted(visible, side="right") - 1]


def _trailing_means(counts: NDArray[np.float64], trace: float, fewest: int) -> NDArray[np.float64]:
    ends, sums = np.arange(1, len(counts) + 1), np.append(0, counts.cumsum())
    windows = np.minimum(ends, np.maximum(fewest, (ends * _SHARE).astype(np.int64)))
    return np.asarray((sums[ends] - sums[ends - windows] + trace) / windows)
