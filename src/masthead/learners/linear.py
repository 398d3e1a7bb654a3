"""A linear model over sparse rows, laid out so that one cache line serves sixteen classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import LANES, add_scaled, aligned_zeros, load, prefetch, store

_LOOK_AHEAD = 32


@dataclass(frozen=True)
class Linear:
    classes: int
    weights: NDArray[np.float32]
    """By block of classes, column and lane: class `k` is lane `k % LANES` of block `k // LANES`."""
    bias: NDArray[np.float32]
    """By block and lane."""

    def __post_init__(self) -> None:
        blocks = -(-self.classes // LANES)
        if self.weights.ndim != 3 or not self.weights.shape[::2] == self.bias.shape == (blocks, LANES):
            raise ValueError("the weights do not fit the classes")

    @classmethod
    def zeros(cls, classes: int, columns: int) -> Self:
        blocks = -(-classes // LANES)
        return cls(classes, aligned_zeros(blocks, columns, LANES), aligned_zeros(blocks, LANES))

    @property
    def blocks(self) -> int:
        return len(self.weights)

    @property
    def columns(self) -> int:
        return int(self.weights.shape[1])

    def classes_in(self, block: int) -> range:
        return range(block * LANES, min((block + 1) * LANES, self.classes))

    def of_class(self, label: int) -> NDArray[np.float32]:
        """A view of one class's weights."""
        return self.weights[label // LANES, :, label % LANES]

    def at(self, columns: NDArray[np.uint32], labels: NDArray[np.int64]) -> NDArray[np.float32]:
        """The weight of each column for the class beside it."""
        return self.weights[labels // LANES, columns, labels % LANES]

    def scores(self, rows: SparseRows) -> NDArray[np.float32]:
        """By row and class."""
        scores = np.empty((rows.height, self.blocks, LANES), np.float32)
        _score(rows, self.weights, self.bias, scores)
        return scores.reshape(rows.height, self.blocks * LANES)[:, : self.classes]


@inlined
def _score_block(
    rows: SparseRows,
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    block: int,
    scores: NDArray[np.float32],
) -> None:
    final = rows.starts[-1] - 1
    for row in range(len(rows.starts) - 1):
        total = load(bias, block)
        for at in range(rows.starts[row], rows.starts[row + 1]):
            prefetch(weights, rows.columns[np.uint64(min(at + _LOOK_AHEAD, final))])
            total = add_scaled(total, load(weights, rows.columns[np.uint64(at)]), rows.values[np.uint64(at)])
        store(scores[row], block, total)


@kernel
def _score(
    rows: SparseRows, weights: NDArray[np.float32], bias: NDArray[np.float32], scores: NDArray[np.float32]
) -> None:
    for block in range(len(weights)):
        _score_block(rows, weights[block], bias, block, scores)
