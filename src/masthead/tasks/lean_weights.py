"""How much each story counts, so that every side has an equal say and no large outlet speaks for its side."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.tasks.lean_labels import SIDES

_HALF_A_SAY = 50
"""An outlet with this many stories counts half as much as one with very many."""
_IMAGINED_SHARE = 0.1
"""Of a side's mean weight on a subject, which it is given on each, so that no few stories speak for it."""


def cells_of(outlets: pl.Series, truth: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each story's cell and each cell's side. A cell is an outlet's stories of one side."""
    pairs = outlets.rank("dense").to_numpy().astype(np.int64) * len(SIDES) + truth
    distinct, cells = np.unique(pairs, return_inverse=True)
    return cells.astype(np.int32), (distinct % len(SIDES)).astype(np.int32)


def balanced_weights(cells: NDArray[np.int32], sides: NDArray[np.int32]) -> NDArray[np.float64]:
    """A weight for each story. Their mean is 1."""
    weights: NDArray[np.float64] = 1 / (np.bincount(cells)[cells] + _HALF_A_SAY)
    weights /= np.bincount(sides[cells], weights)[sides[cells]]
    return weights / float(weights.mean())


def level_subjects(
    weights: NDArray[np.float64], sides: NDArray[np.int32], subjects: NDArray[np.int64]
) -> NDArray[np.float64]:
    """The weights, shifted so that the sides have about an equal say on each subject. Their mean is 1.

    What a side's outlets happen to cover then earns less, and how they write of it more.
    """
    says = np.zeros((subjects.max() + 1, sides.max() + 1))
    np.add.at(says, (subjects, sides), weights)
    says += _IMAGINED_SHARE * says.mean()
    levelled: NDArray[np.float64] = weights * says.mean(axis=1)[subjects] / says[subjects, sides]
    levelled /= np.bincount(sides, levelled)[sides]
    return levelled / float(levelled.mean())


def drawn_by(weights: NDArray[np.float64], draws: int) -> NDArray[np.int64]:
    """Rows at even steps of their summed weights, so that each comes up about as often as it counts."""
    return np.asarray(np.cumsum(weights).searchsorted((np.arange(draws) + 0.5) / draws * weights.sum()))


def even_sample(
    cells: NDArray[np.int32], sizes: NDArray[np.int64], each: float, least: float, most: float, seed: int
) -> NDArray[np.int64]:
    """Stories drawn at random until every cell has given `each` of their `sizes`, or all that it has.

    That share is raised or lowered, for all cells alike, to bring the whole between `least` and `most`.
    """
    order = np.random.default_rng(seed).permutation(len(cells))
    shuffled = pl.DataFrame({"cell": cells[order], "size": sizes[order]})
    before = shuffled.select(pl.col("size").cum_sum().over("cell") - pl.col("size")).to_series().to_numpy()
    turns = before.argsort(kind="stable")
    fewest, furthest = np.cumsum(sizes[order[turns]]).searchsorted([least, most]) + 1
    return np.sort(order[turns[: np.clip((before < each).sum(), fewest, furthest)]])
