"""Probabilities on the scale of an SVM's margins, which is what a topic expects before it is calibrated."""

import numpy as np
from numpy.typing import NDArray

from masthead.tasks.topic import USUAL_SHARPNESS

_LEAST_CHANCE = 1e-12


def as_margins(chances: NDArray[np.float32]) -> NDArray[np.float32]:
    return logits_as_margins(np.log(chances.clip(min=_LEAST_CHANCE)))


def logits_as_margins(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return logits / np.float32(USUAL_SHARPNESS)
