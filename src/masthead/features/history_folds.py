"""Folds within a training set, for a feature that is itself a model of the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.history import Places, Timeline
from masthead.text.folding import fingerprints

FOLDS = 7
_UNDATED_WEIGHT = 0.5


@dataclass(frozen=True)
class Folds:
    """A dated story is scored by a model of stories that were finished before it, so the earliest get no
    score. Without times, or where most stories came out before any count was finished, folds are dealt."""

    weights: NDArray[np.float32]
    """By story and model: one for each fold, then the one of all stories. Each favours its own latest."""
    fold: Places
    """The model that scores each story, or -1."""
    tested: Places
    """The stories that have one, in the timeline's order."""

    @classmethod
    def of(cls, timeline: Timeline, texts: pl.Series, half_life: float, work: Work) -> Self:
        """`half_life` is a share of the dated stories."""
        stories, dated, places = len(texts), timeline.dated, timeline.places[:, np.newaxis]
        ends = np.full(FOLDS + 1, stories)
        if dated and np.median(timeline.visible) >= max(stories / 5, 2 * FOLDS):
            ends = stories * np.arange(1, FOLDS + 2) // (FOLDS + 1)
            fold = ends[:-1].searchsorted(timeline.visible, side="right") - 1
            learns = places < ends
        else:
            # Copies share a fold.
            numbers = np.unique(fingerprints(texts, work), return_inverse=True)[1]
            fold = np.random.default_rng(work.seed).permutation(numbers.max() + 1)[numbers] % FOLDS
            learns = fold[:, np.newaxis] != np.arange(FOLDS + 1)
        ages = (np.minimum(ends, dated) - 1 - places).clip(min=0).astype(np.float32) / max(dated, 1)
        recency = np.where(places < dated, np.exp2(-ages / half_life), _UNDATED_WEIGHT if dated else 1)
        return cls((learns * recency).astype(np.float32), fold, timeline.order[fold[timeline.order] >= 0])

    @property
    def tested_weights(self) -> NDArray[np.float64]:
        """With a mean of 1."""
        weights = self.weights[self.tested, -1].astype(np.float64)
        return np.asarray(weights / weights.mean())
