"""One-against-the-rest SVMs with the squared hinge loss, by dual coordinate descent.

The method is that of Hsieh and others (2008). Here one visit to a row updates a whole block of classes.
Blocks share nothing, so they run on separate threads and the result never depends on how many there are.
"""

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import LANES, add_scaled, aligned_zeros, load, prefetch, store
from masthead.learners.classes import Members
from masthead.learners.linear import Linear

_LOOK_AHEAD = 48


def fit_svm(
    matrix: SparseRows,
    columns: int,
    rows: NDArray[np.int64],
    members: Members,
    work: Work,
    *,
    cost: float,
    passes: int,
    intercept: float = 1.0,
) -> Linear:
    """Fit on `rows` of the matrix. `cost` is liblinear's C, and `intercept` its constant feature."""
    model = Linear.zeros(members.classes, columns)
    random = np.random.default_rng(work.seed)
    orders = [random.permutation(rows) for _ in range(passes)]

    def fit_block(block: int) -> None:
        positive = np.zeros(matrix.height, np.uint16)
        for lane, label in enumerate(model.classes_in(block)):
            positive[members.of_class(label)] |= np.uint16(1 << lane)
        duals, spare = aligned_zeros(matrix.height, LANES), aligned_zeros(2, LANES)
        lanes = len(model.classes_in(block))
        constants = np.float32(0.5 / cost), np.float32(intercept**2)
        for order in orders:
            _descend(
                matrix,
                order,
                positive,
                lanes,
                *constants,
                duals,
                model.weights[block],
                model.bias[block:],
                spare,
            )

    work.run(fit_block, range(model.blocks), "Fitting")
    return model


@inlined
def _fetch_row(matrix: SparseRows, row: int) -> None:
    first = matrix.starts[row]
    for at in range(first, min(first + 2 * _LOOK_AHEAD, matrix.starts[row + 1]) + LANES - 1, LANES):
        prefetch(matrix.columns, at)
        prefetch(matrix.values, at)


@kernel
def _descend(
    matrix: SparseRows,
    order: NDArray[np.int64],
    positive: NDArray[np.uint16],
    lanes: int,
    diagonal: np.float32,
    intercept_squared: np.float32,
    duals: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    spare: NDArray[np.float32],
) -> None:
    """One pass. Bit `k` of `positive[row]` says whether the row is in the class of lane `k`.

    Rows come in random order, so nearly every read would miss the cache: a row's place is fetched six rows
    ahead, its entries three ahead and its weights one ahead.
    """
    final = len(order) - 1
    for step in range(len(order)):
        far = order[min(step + 6, final)]
        prefetch(matrix.starts, far)
        prefetch(duals, far)
        prefetch(positive, far)
        _fetch_row(matrix, order[min(step + 3, final)])
        following = order[min(step + 1, final)]
        for at in range(np.uint64(matrix.starts[following]), np.uint64(matrix.starts[following + 1])):
            prefetch(weights, matrix.columns[at])

        row = np.uint64(order[step])
        first, last = np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + np.uint64(1)])
        scores, squares = load(bias, 0), intercept_squared
        for at in range(first, last):
            scores = add_scaled(scores, load(weights, matrix.columns[at]), matrix.values[at])
            squares += matrix.values[at] * matrix.values[at]
        store(spare, 0, scores)

        moved = False
        rate, mask = np.float32(1) / (squares + diagonal), positive[row]
        for lane in range(lanes):
            sign = np.float32(1) if mask >> lane & 1 else np.float32(-1)
            gradient = sign * spare[0, lane] - np.float32(1) + diagonal * duals[row, lane]
            change = max(-gradient * rate, -duals[row, lane])
            duals[row, lane] += change
            spare[1, lane] = change * sign
            moved |= change != 0
        if moved:
            changes = load(spare, 1)
            store(bias, 0, add_scaled(load(bias, 0), changes, intercept_squared))
            for at in range(first, last):
                column = matrix.columns[at]
                store(weights, column, add_scaled(load(weights, column), changes, matrix.values[at]))
