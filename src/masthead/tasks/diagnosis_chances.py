"""Whether stated chances came true as often as they said."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_STEPS = 10


@dataclass(frozen=True)
class ChanceStep:
    """The rows whose stated chance was from `least` up to a tenth more."""

    least: float
    rows: int
    stated: float
    """Their mean."""
    came_true: int


def chance_steps(chances: NDArray[Any], came_true: NDArray[np.bool_]) -> tuple[ChanceStep, ...]:
    """The steps that have rows, lowest first."""
    edges = np.arange(_STEPS) / _STEPS
    steps = edges.searchsorted(chances, side="right") - 1
    rows, stated, hits = (np.bincount(steps, each, _STEPS) for each in (None, chances, came_true))
    return tuple(
        ChanceStep(float(edges[at]), int(rows[at]), float(stated[at] / rows[at]), int(hits[at]))
        for at in np.flatnonzero(rows)
    )
