"""Which terms belong to one outlet rather than to its side, from how unevenly outlets of a side use them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead.learners.bayes import ClassCounts

_SHARED = 2
"""An outlet that uses a term up to this many times as often as the rest of its side shares it with them."""


@dataclass(frozen=True)
class HouseStyle:
    """For each term. An outlet that is alone on its side has no peer to differ from, and adds nothing."""

    unevenness: NDArray[np.float32]
    """Variance between outlets of one side, over what chance would give: about 1 for a shared term."""
    excess: NDArray[np.float32]
    """How many times more texts of one outlet have it than all the other outlets would foretell, at most.
    An outlet does not count where the rest of its side shares the term, however small that side is."""

    @classmethod
    def of(cls, counts: ClassCounts, sides: NDArray[np.int32]) -> Self:
        """The classes of `counts` are outlets, and `sides` has the side of each."""
        squares, excess = np.zeros((2, counts.columns), np.float32)
        freedom, everything = 0, int(counts.rows_of_class.sum())
        for side in np.unique(sides):
            outlets = np.flatnonzero((sides == side) & (counts.rows_of_class > 0)).tolist()
            if len(outlets) < 2:
                continue
            freedom += len(outlets) - 1
            rows = int(counts.rows_of_class[outlets].sum())
            total, squared = np.zeros((2, counts.columns), np.float32)
            for outlet in outlets:
                total[counts.present[outlet]] += counts.counts[outlet]
            for outlet in outlets:
                present, own, size = (
                    counts.present[outlet],
                    counts.counts[outlet],
                    counts.rows_of_class[outlet],
                )
                squared[present] += own**2 / np.float32(size)
                in_side = _times_foretold(own, size, total[present], rows)
                in_all = _times_foretold(own, size, counts.totals[present], everything)
                excess[present] = np.maximum(excess[present], in_all * (in_side > _SHARED))
            # Pearson's chi-squared of texts with and without the term.
            share = (total + 0.5) / (rows + 1)
            squares += (squared - total**2 / rows) / (share * (1 - share))
        return cls(np.divide(squares, max(freedom, 1), dtype=np.float32), excess)


def _times_foretold(
    own: NDArray[np.float32], size: int, total: NDArray[np.float32], rows: int
) -> NDArray[np.float32]:
    """One more text is imagined on each hand, so that a few sightings prove nothing."""
    return own / ((total - own + 1) * np.float32(size / (rows - size)) + 1)
