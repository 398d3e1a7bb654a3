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
    total = 0.0
    for label in present:
        scores, own = probabilities[:, label], truth == label
        order = np.flatnonzero(~own)[scores[~own].argsort()]
        # The weight of other classes' rows under each of this class's; ties count half.
        rivals, below = scores[order], np.concatenate([[0], np.cumsum(weights[order])])
        total += sum(below[rivals.searchsorted(scores[own], side)].mean() for side in ("left", "right")) / 2
    return float(total / (len(present) * (len(present) - 1)))
