"""Where rows are cut into chunks. The cuts depend on the rows alone, never on threads or memory."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def chunk_rows(starts: NDArray[np.int64], size: int) -> list[slice]:
    """Runs of whole rows of about `size` each, where row `i` spans `starts[i]` to `starts[i + 1]`.

    No rows give one empty run, so that callers always have a result of the right shape to join.
    """
    rows = len(starts) - 1
    if starts[-1] - starts[0] <= size:
        return [slice(0, rows)]
    # An even number of equal runs keeps two threads busy to the end.
    runs = 2 * -(-int(starts[-1] - starts[0]) // (2 * size))
    cuts = np.searchsorted(
        starts, np.linspace(starts[0], starts[-1], runs + 1)[1:-1].astype(np.int64)
    ).tolist()
    return [slice(first, last) for first, last in pairwise(sorted({0, *cuts, rows}))]
