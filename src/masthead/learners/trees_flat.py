"""A small regression ensemble as plain arrays, so that predicting need not wait for XGBoost to load."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import kernel
from masthead.learners.trees import Trees

_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class FlatTrees:
    columns: int
    roots: NDArray[np.int32]
    links: NDArray[np.int32]
    """By node: the column that it tests, or -1 for a leaf; then its child for less, for more and for NaN."""
    thresholds: NDArray[np.float32]
    means: NDArray[np.float32]
    """Of the leaves under each node, by their training weight."""

    def __post_init__(self) -> None:
        nodes = len(self.links)
        splits = np.flatnonzero(self.links[:, 0] >= 0)
        children = self.links[splits, 1:]
        if not (
            self.links.shape == (nodes, 4)
            and self.thresholds.shape == self.means.shape == (nodes,)
            and self.roots.ndim == 1
            and ((self.roots >= 0) & (self.roots < nodes)).all()
            and (self.links[:, 0] < self.columns).all()
            and ((children > splits[:, np.newaxis]) & (children < nodes)).all()
        ):
            raise ValueError("the trees' nodes do not fit together")

    @classmethod
    def of(cls, trees: Trees) -> Self:
        """Of trees that were fitted with a `start`."""
        dumps = trees.nodes()
        roots = np.cumsum([0] + [len(tree["left_children"]) for tree in dumps[:-1]])
        links, thresholds, means = map(np.concatenate, zip(*map(_flatten, dumps, roots), strict=True))
        return cls(trees.columns, roots.astype(np.int32), links.astype(np.int32), thresholds, means)

    def contributions(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        """As `Trees.contributions`."""
        self._check(matrix)
        moves = np.zeros(matrix.shape, np.float32)
        _walk(np.ascontiguousarray(matrix), self.roots, self.links, self.thresholds, self.means, moves)
        return moves

    def predict(self, matrix: NDArray[np.float32], start: NDArray[np.float32]) -> NDArray[np.float32]:
        self._check(matrix)
        totals = np.zeros(len(matrix), np.float32)
        _add_leaves(
            np.ascontiguousarray(matrix.T), self.roots, self.links, self.thresholds, self.means, totals
        )
        return start + totals

    def _check(self, matrix: NDArray[np.float32]) -> None:
        if matrix.shape[1] != self.columns:
            raise ValueError("the matrix does not fit the trees")


def _flatten(tree: dict[str, Any], root: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    less, more, weights = (np.array(tree[key]) for key in ("left_children", "right_children", "sum_hessian"))
    # A leaf's value stands in the place of its threshold.
    thresholds = np.array(tree["split_conditions"], np.float32)
    means = thresholds.copy()
    for node in np.flatnonzero(less >= 0)[::-1]:
        children = [less[node], more[node]]
        means[node] = (means[children] * weights[children]).sum() / weights[node]
    columns, missing = (
        np.where(less >= 0, tree["split_indices"], -1),
        np.where(tree["default_left"], less, more),
    )
    return np.column_stack([columns, less + root, more + root, missing + root]), thresholds, means


@kernel
def _add_leaves(
    by_column: NDArray[np.float32],
    roots: NDArray[np.int32],
    links: NDArray[np.int32],
    thresholds: NDArray[np.float32],
    means: NDArray[np.float32],
    totals: NDArray[np.float32],
) -> None:
    """Each split moves a whole block of rows on at once. For small trees, those vector steps cost far less
    than the branches of a walk."""
    for first in range(0, len(totals), _BLOCK_ROWS):
        sums = totals[first : first + _BLOCK_ROWS]
        places = np.empty(len(sums), np.int32)
        for root in roots:
            places[:] = node = last = root
            while node <= last:
                column, less, more, missing = links[node, 0], links[node, 1], links[node, 2], links[node, 3]
                if column >= 0:
                    values, threshold = by_column[column, first : first + _BLOCK_ROWS], thresholds[node]
                    for row in range(len(places)):
                        child = (
                            less if values[row] < threshold else more if values[row] >= threshold else missing
                        )
                        places[row] = child if places[row] == node else places[row]
                    last = max(last, less, more, missing)
                node = np.int32(node + 1)
            for row in range(len(places)):
                sums[row] += means[np.uint32(places[row])]


@kernel
def _walk(
    matrix: NDArray[np.float32],
    roots: NDArray[np.int32],
    links: NDArray[np.int32],
    thresholds: NDArray[np.float32],
    means: NDArray[np.float32],
    moves: NDArray[np.float32],
) -> None:
    for row in range(len(matrix)):
        for node in roots:
            while links[node, 0] >= 0:
                value = matrix[row, links[node, 0]]
                child = links[node, 1 + (not value < thresholds[node]) + (value != value)]
                moves[row, links[node, 0]] += means[child] - means[node]
                node = child
