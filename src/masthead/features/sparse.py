"""A sparse matrix in the form that kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class SparseRows(NamedTuple):
    """Compressed rows: row `i` has `values` at `columns`, from `starts[i]` to `starts[i + 1]`."""

    starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def rows(self, run: slice) -> "SparseRows":
        """A run of rows that shares this matrix's memory."""
        return SparseRows(self.starts[run.start : run.stop + 1], self.columns, self.values)
