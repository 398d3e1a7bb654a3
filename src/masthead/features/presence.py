"""Rows that say which terms a text has, not how often: a text's subject repeats, and its slant does not."""

import numpy as np
from numpy.typing import NDArray

from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import kernel


def presence_rows(
    starts: NDArray[np.int64], columns: NDArray[np.uint32], weights: NDArray[np.float32], padding: float
) -> SparseRows:
    """Each text's distinct `columns` at their `weights`, without those that weigh nothing.

    `padding` is added to a row's squared length before it is divided by that length. Long texts so come
    near unit length, while a text of a few words stays near zero.
    """
    rows = SparseRows(np.zeros_like(starts), np.empty_like(columns), np.empty(len(columns), np.float32))
    _fill(starts, columns, weights, np.float32(padding), rows)
    return SparseRows(rows.starts, rows.columns[: rows.starts[-1]], rows.values[: rows.starts[-1]])


@kernel
def _fill(
    starts: NDArray[np.int64],
    columns: NDArray[np.uint32],
    weights: NDArray[np.float32],
    padding: np.float32,
    rows: SparseRows,
) -> None:
    kept = np.uint64(0)
    for row in range(len(starts) - 1):
        first, squares = kept, padding
        # Whether a term is kept cannot be foreseen, so every one is written and only the place is held back.
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            weight = weights[columns[at]]
            rows.columns[kept], rows.values[kept] = columns[at], weight
            squares += weight * weight
            kept += np.uint64(weight > 0)
        scale = np.float32(1) / np.sqrt(squares)
        for at in range(first, kept):
            rows.values[at] *= scale
        rows.starts[row + 1] = kept
