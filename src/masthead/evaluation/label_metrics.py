"""Scores for predicted labels. Labels are numbers from 0; a prediction of -1 is no answer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tally:
    """For each class: the rows that have it, that were given it, and both."""

    actual: NDArray[np.int64]
    predicted: NDArray[np.int64]
    right: NDArray[np.int64]

    @classmethod
    def of(cls, truth: NDArray[np.int32], predicted: NDArray[np.int32], classes: int) -> Self:
        labels = truth, predicted[predicted >= 0], truth[truth == predicted]
        return cls(*(np.bincount(each, minlength=classes) for each in labels))

    @classmethod
    def of_sets(cls, truth: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> Self:
        """For several labels a row: both are by row and label."""
        return cls(*(each.sum(axis=0) for each in (truth, predicted, truth & predicted)))

    @property
    def precision(self) -> NDArray[np.float64]:
        return self.right / np.maximum(self.predicted, 1)

    @property
    def recall(self) -> NDArray[np.float64]:
        return self.right / np.maximum(self.actual, 1)

    @property
    def f1(self) -> NDArray[np.float64]:
        return self.right / np.maximum((self.actual + self.predicted) / 2, 0.5)

    @property
    def accuracy(self) -> float:
        return float(self.right.sum() / self.actual.sum())

    @property
    def micro_f1(self) -> float:
        return float(2 * self.right.sum() / (self.actual + self.predicted).sum())

    @property
    def macro_f1(self) -> float:
        """Over the classes that occur or were predicted, as scikit-learn has it."""
        return float(self.f1[self.actual + self.predicted > 0].mean())


def auroc(truth: NDArray[np.int32], probabilities: NDArray[np.float32]) -> float | None:
    """Hand and Till's one-against-one AUROC, over the classes that occur. None with fewer than two."""
    scorable = truth < probabilities.shape[1]
    truth, probabilities = truth[scorable], probabilities[scorable]
    sizes = np.bincount(truth)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return None
    weights = 1 / sizes[truth]
    return float(
        np.mean([_separation(probabilities[:, label], truth == label, weights) for label in present])
    )


def mean_auroc(truth: NDArray[np.bool_], probabilities: NDArray[np.float32]) -> float | None:
    """For several labels a row: the mean over those that some rows have and some lack."""
    mixed, weights = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0)), np.ones(len(truth))
    each = [_separation(probabilities[:, label], truth[:, label], weights) for label in mixed]
    return float(np.mean(each)) if each else None


def _separation(scores: NDArray[np.float32], own: NDArray[np.bool_], weights: NDArray[np.float64]) -> float:
    """The weighted share of other rows that score under a class's own, on average. Ties count half."""
    order = np.flatnonzero(~own)[scores[~own].argsort()]
    rivals, below = scores[order], np.concatenate([[0], np.cumsum(weights[order])])
    under = sum(below[rivals.searchsorted(scores[own], side)].mean() for side in ("left", "right"))
    return float(under / (2 * below[-1]))
