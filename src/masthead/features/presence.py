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


def keep_columns(rows: SparseRows, keep: NDArray[np.bool_]) -> SparseRows:
    """The rows with only these columns, numbered anew, and with no values. `rows` is overwritten."""
    _renumber(rows.starts, rows.columns, np.cumsum(keep, dtype=np.uint32) * keep)
    return SparseRows(rows.starts, rows.columns[: rows.starts[-1]], np.empty(0, np.float32))


@kernel
def _renumber(starts: NDArray[np.int64], columns: NDArray[np.uint32], numbers: NDArray[np.uint32]) -> None:
    """`numbers` start at 1, and are 0 for columns to leave out."""
    kept = first = np.uint64(0)
    for row in range(1, len(starts)):
        for at in range(first, np.uint64(starts[row])):
            number = numbers[columns[at]]
            columns[kept] = number - np.uint32(1)
            kept += np.uint64(number > 0)
        first, starts[row] = np.uint64(starts[row]), kept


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
