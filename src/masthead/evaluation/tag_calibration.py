"""Scores to a probability for each of several labels, and the probability from which a label is given."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

_MOST_CELLS = 1 << 21
_NEWTON_STEPS = 30
_USUAL_SLOPES = (2.0, 2.0)
_IMAGINED_ROWS = 30
"""A label's threshold starts as the common one, with the weight of this many rows."""


@dataclass(frozen=True)
class TagCalibration:
    """A logistic curve in a label's score and in its lead over the best other label.

    The slopes are shared, since most labels have too few held-out rows for their own; the offsets are not.
    """

    slopes: tuple[float, float]
    offsets: tuple[float, ...]
    thresholds: tuple[float, ...]

    @classmethod
    def usual(cls, labels: int) -> Self:
        return cls(_USUAL_SLOPES, (0.0,) * labels, (0.5,) * labels)

    @classmethod
    def fit(cls, scores: NDArray[np.float32], truth: NDArray[np.bool_]) -> Self:
        if not len(scores):
            return cls.usual(scores.shape[1])
        step = -(-scores.size // _MOST_CELLS)
        slopes, offsets = _fit_curve(_inputs(scores[::step]), truth[::step])
        curve = cls((float(slopes[0]), float(slopes[1])), tuple(offsets.tolist()), (0.5,) * len(offsets))
        # For calibrated probabilities, F1 is highest at a threshold of half that F1.
        given = curve.chosen(curve.probabilities(scores))
        right, either = (given & truth).sum(axis=0), given.sum(axis=0) + truth.sum(axis=0)
        common = (2 * right.sum() + 1) / (either.sum() + 2)
        f1 = (2 * right + _IMAGINED_ROWS * common) / (either + _IMAGINED_ROWS)
        return cls(curve.slopes, curve.offsets, tuple((f1 / 2).tolist()))

    def probabilities(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        own, lead = _inputs(scores)
        return _logistic(self.slopes[0] * own + self.slopes[1] * lead + np.array(self.offsets, np.float32))

    def chosen(self, probabilities: NDArray[np.float32]) -> NDArray[np.bool_]:
        """The labels past their thresholds, and always the likeliest: every training row had one."""
        chosen: NDArray[np.bool_] = probabilities >= np.array(self.thresholds)
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
        return chosen


def _inputs(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    second, first = np.hsplit(np.partition(scores, -2, axis=1)[:, -2:], 2)
    return np.stack([scores, scores - np.where(scores == first, second, first)])


def _logistic(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    chances: NDArray[np.float32] = 1 / (1 + np.exp(-logits.clip(-60, 60)))
    return chances


def _fit_curve(
    inputs: NDArray[np.float32], truth: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Newton's method, in turn on what labels share and on each one's offset, with unit normal priors."""
    design = np.vstack([inputs.reshape(2, -1), np.ones(truth.size, np.float32)])
    prior = np.array([*_USUAL_SLOPES, 0.0])
    shared, offsets = prior.copy(), np.zeros(truth.shape[1])

    def chances() -> NDArray[np.float32]:
        logits = np.einsum("i,ij->j", shared.astype(np.float32), design).reshape(truth.shape)
        return _logistic(logits + offsets.astype(np.float32))

    for _ in range(_NEWTON_STEPS):
        stated = chances().ravel()
        # einsum, unlike BLAS, sums in the same order on any number of threads.
        curvature = np.einsum("ik,jk->ij", design * (stated * (1 - stated)), design) + np.eye(3)
        step = np.linalg.solve(
            curvature, np.einsum("ij,j->i", design, stated - truth.ravel()) + shared - prior
        )
        shared -= step / max(1, np.abs(step).max())
        stated = chances()
        own = ((stated - truth).sum(axis=0) + offsets) / ((stated * (1 - stated)).sum(axis=0) + 1)
        offsets -= own.clip(-1, 1)
        if max(np.abs(step).max(), np.abs(own).max()) < 0.01:
            break
    return shared[:2], offsets + shared[2]
