"""Ridge regression on sparse rows, by dual coordinate descent, for sixteen problems at once.

Each problem has its own targets and its own weights of rows, so one fit serves every fold.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.history_folds import FOLDS, Folds
from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import LANES, add_scaled, aligned_zeros, load, prefetch, store
from masthead.learners.linear import Linear

_PASSES = 5


def fit_ridge(
    matrix: SparseRows,
    columns: int,
    rows: NDArray[np.int64],
    targets: NDArray[np.float32],
    costs: NDArray[np.float32],
    work: Work,
    *,
    passes: int,
    intercept: float = 0.5,
) -> Linear:
    """For each problem `k`, minimises `|w|² + sum(costs[i, k] * (targets[i, k] - w · matrix[rows[i]])²)`.

    The bias comes from a constant feature of value `intercept`, so targets should be about centred.
    """
    problems = targets.shape[1]
    if problems > LANES or not targets.shape == costs.shape == (len(rows), problems):
        raise ValueError(f"every row needs a target and a cost for each of up to {LANES} problems")
    model = Linear.zeros(problems, columns)
    # By row: the targets, the costs and the dual variables, in three neighbouring cache lines.
    state = aligned_zeros(len(rows), 3, LANES)
    state[:, 0, :problems], state[:, 1, :problems] = targets, costs
    random, spare = np.random.default_rng(work.seed), aligned_zeros(2, LANES)
    lines, squared = state.reshape(-1, LANES), np.float32(intercept**2)
    for done in range(passes):
        work.report("", done, passes)
        order = random.permutation(len(rows))
        _descend(matrix, rows[order], order, lines, model.weights[0], model.bias, squared, spare)
    return model


def fit_stacked(
    matrix: SparseRows,
    columns: int,
    rows: NDArray[np.int64],
    targets: Sequence[NDArray[np.float64]],
    costs: Sequence[float],
    folds: Folds,
    work: Work,
) -> tuple[NDArray[np.float32], float, NDArray[np.float32]]:
    """Ridge on one or two targets, each under its cost, blended out of fold into a model of the first.

    Returns its weights, its bias, and the score that each of `folds.tested` has out of fold.
    """
    models, tested, weights = FOLDS + 1, folds.tested, folds.tested_weights
    centred = np.column_stack([each - np.average(each, weights=folds.weights[:, -1]) for each in targets])
    by_row = np.hstack([folds.weights * np.float32(cost) for cost in costs])
    wanted = np.repeat(centred.astype(np.float32), models, axis=1)
    ridge = fit_ridge(matrix, columns, rows, wanted, by_row, work, passes=_PASSES)
    scores = ridge.scores(matrix)[rows].reshape(len(rows), len(targets), models)
    # Each model's own offset would look like knowledge of its fold.
    offsets = scores.mean(axis=0, dtype=np.float64)
    held_out = scores[np.arange(len(rows)), :, folds.fold] - offsets.T[folds.fold]
    blend, intercept = _blend(held_out[tested], targets[0][tested], weights)
    final = slice(FOLDS, ridge.classes, models)
    bias = intercept + (blend * (ridge.bias[0, final] - offsets[:, FOLDS])).sum()
    return (
        (ridge.weights[0, :, final] * blend).sum(axis=1).astype(np.float32),
        float(bias),
        ((held_out * blend).sum(axis=1) + intercept).astype(np.float32),
    )


def _blend(
    scores: NDArray[np.float64], target: NDArray[np.float64], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """Least squares under a unit normal prior, so that scores which hardly vary are not blown up."""
    middle, mean = np.average(scores, axis=0, weights=weights), np.average(target, weights=weights)
    noise = np.average((target - mean) ** 2, weights=weights) + 1e-9
    scatter = np.einsum("r,ri,rj->ij", weights, scores - middle, scores - middle)
    joint = np.einsum("r,ri->i", weights * (target - mean), scores - middle)
    blend = np.linalg.solve(scatter + noise * np.eye(len(joint)), joint)
    return blend, float(mean - (blend * middle).sum())


def products(matrix: SparseRows, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """The matrix times one vector."""
    sums = np.zeros(matrix.height, np.float32)
    _multiply(matrix, weights, sums)
    return sums


def rows_with_column(matrix: SparseRows, columns: int, rows: NDArray[np.int64]) -> NDArray[np.float32]:
    """By column, how many of the rows have an entry there."""
    tally = np.zeros(columns, np.int32)
    _tally(matrix, rows, tally)
    return tally.astype(np.float32)


@kernel
def _multiply(matrix: SparseRows, weights: NDArray[np.float32], sums: NDArray[np.float32]) -> None:
    for row in range(len(sums)):
        total = np.float32(0)
        for at in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
            total += weights[matrix.columns[at]] * matrix.values[at]
        sums[row] = total


@kernel
def _tally(matrix: SparseRows, rows: NDArray[np.int64], tally: NDArray[np.int32]) -> None:
    for row in rows:
        for at in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
            tally[matrix.columns[at]] += 1


@kernel
def _descend(
    matrix: SparseRows,
    rows: NDArray[np.int64],
    order: NDArray[np.int64],
    state: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    intercept_squared: np.float32,
    spare: NDArray[np.float32],
) -> None:
    """One pass. Rows come in random order, so what the next few need is fetched ahead."""
    final = len(rows) - 1
    for step in range(len(rows)):
        prefetch(matrix.starts, rows[min(step + 6, final)])
        soon, following = min(step + 3, final), rows[min(step + 1, final)]
        for line in range(3):
            prefetch(state, 3 * order[soon] + line)
        for at in range(matrix.starts[rows[soon]], matrix.starts[rows[soon] + 1] + LANES, LANES):
            prefetch(matrix.columns, at)
            prefetch(matrix.values, at)
        for at in range(np.uint64(matrix.starts[following]), np.uint64(matrix.starts[following + 1])):
            prefetch(weights, matrix.columns[at])

        first, last = np.uint64(matrix.starts[rows[step]]), np.uint64(matrix.starts[rows[step] + 1])
        scores, squares = load(bias, 0), intercept_squared
        for at in range(first, last):
            scores = add_scaled(scores, load(weights, matrix.columns[at]), matrix.values[at])
            squares += matrix.values[at] * matrix.values[at]
        store(spare, 0, scores)

        own = state[3 * order[step] :]
        for lane in range(LANES):
            cost = own[1, lane]
            change = (cost * (own[0, lane] - spare[0, lane]) - own[2, lane]) / (
                cost * squares + np.float32(1)
            )
            own[2, lane] += change
            spare[1, lane] = change
        changes = load(spare, 1)
        store(bias, 0, add_scaled(load(bias, 0), changes, intercept_squared))
        for at in range(first, last):
            column = matrix.columns[at]
            store(weights, column, add_scaled(load(weights, column), changes, matrix.values[at]))
