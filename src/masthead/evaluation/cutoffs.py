"""How much can be tagged without a look, at a chosen precision."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PRECISIONS = (0.9, 0.95)


@dataclass(frozen=True)
class Cutoff:
    precision: float
    min_confidence: float | None
    """None where no confidence is high enough."""
    share: float
    """Of the rows, those that get an answer at that confidence."""


def cutoffs(confidence: NDArray[Any], right: NDArray[np.bool_], row_best: NDArray[Any]) -> tuple[Cutoff, ...]:
    """From each held-out answer's confidence and whether it was right, and each row's highest confidence.

    The cut is chosen on these same answers, so their precision must clear the goal by a standard error.
    """
    cuts = np.arange(100) / 100
    steps = cuts.searchsorted(confidence, side="right") - 1
    answers, hits = (np.bincount(steps, each, len(cuts))[::-1].cumsum()[::-1] for each in (None, right))
    found = []
    for goal in _PRECISIONS:
        enough = (answers > 0) & (hits >= goal * answers + np.sqrt(answers * goal * (1 - goal)))
        cut = float(cuts[enough.argmax()]) if enough.any() else None
        found.append(Cutoff(goal, cut, 0.0 if cut is None else float((row_best >= cut).mean())))
    return tuple(found)


def describe_cutoffs(found: tuple[Cutoff, ...]) -> list[str]:
    return [f"At {each.precision:.0%} precision: {_offer(each)}." for each in found]


def _offer(cutoff: Cutoff) -> str:
    if cutoff.min_confidence is None:
        return "no confidence is high enough on this test"
    return f"{cutoff.share:.0%} of rows can be tagged, with --min-confidence {cutoff.min_confidence:g}"
