"""Scores to probabilities that mean what they say."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Float = TypeVar("Float", np.float32, np.float64)

_MOST_CELLS = 1 << 18
_FEWEST_ROWS = 2000
_RANGE = 100.0
"""How many times sharper or flatter than its prior a fit may be."""


def softmax(scores: NDArray[Float], sharpness: float) -> NDArray[Float]:
    odds: NDArray[Float] = scores - scores.max(axis=1, keepdims=True)
    odds *= np.float32(sharpness)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def fit_sharpness(scores: NDArray[np.float32], truth: NDArray[np.int32], prior: float) -> float:
    """The sharpness at which mean confidence equals accuracy on these held-out rows.

    One right and one wrong answer are imagined, so that a few rows, all right, do not buy certainty.
    """
    if not len(scores):
        return prior
    accuracy = ((scores.argmax(axis=1) == truth).sum() + 1) / (len(truth) + 2)
    # Mean confidence varies little between rows, so a sample of them is enough.
    sample = scores[:: max(1, len(scores) // max(_FEWEST_ROWS, _MOST_CELLS // scores.shape[1]))]
    gaps = np.ascontiguousarray((sample - sample.max(axis=1, keepdims=True)).T)
    low, high = prior / _RANGE, prior * _RANGE
    while high > 1.002 * low:
        middle = (low * high) ** 0.5
        if (1 / np.exp(gaps * np.float32(middle)).sum(axis=0)).mean(dtype=np.float64) < accuracy:
            low = middle
        else:
            high = middle
    return float(low)
