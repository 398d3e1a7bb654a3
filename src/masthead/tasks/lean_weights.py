"""How much each story counts, so that every side has an equal say and no large outlet speaks for its side."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.tasks.lean_labels import SIDES

_HALF_A_SAY = 50
"""An outlet with this many stories counts half as much as one with very many."""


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
