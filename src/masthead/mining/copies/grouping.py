"""Dealing rows into batches that can be compared on their own. Rows are named by their ranks.

Rows that options link share a batch. In a large archive such a family can take in nearly every row. It is
then split into trees, in which each row hangs from its likeliest option, and a tree that is still too large
is cut into pieces. A row thus always meets its likeliest option, if need be as a guest from another piece.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.mining.copies.candidates import OPTIONS, ROW_BITS, ROW_MASK

BATCH_BYTES = 1 << 18
LARGEST_FAMILY = 1 << 23
"""In bytes. Results depend on it, so the memory budget must not change it."""


class Groups(NamedTuple):
    batches: NDArray[np.int32]
    """Each row's batch, or -1 if it has none to be compared with. Batch `n` starts `n * BATCH_BYTES` in."""
    roots: NDArray[np.int32]
    """Of each row's tree."""
    guests: NDArray[np.int32]
    hosts: NDArray[np.int32]
    """The batch that each guest visits."""


def group_rows(options: NDArray[np.int32], sizes: NDArray[np.uint32]) -> Groups:
    rows = len(options)
    batches, roots = np.full(rows, -1, np.int32), np.arange(rows, dtype=np.int32)
    families, room = np.arange(rows), np.zeros((3, rows), np.int64)
    cut = np.empty(rows, np.int32)
    cut = cut[
        : _deal(options, sizes, families, LARGEST_FAMILY, room[0], room[1], room[2], batches, roots, cut)
    ]
    hosts = batches[cut].astype(np.int64) << ROW_BITS
    visits = np.unique(np.concatenate([hosts | options[cut, 0], hosts | roots[cut]]))
    visits = visits[batches[visits & ROW_MASK] != visits >> ROW_BITS]
    return Groups(batches, roots, (visits & ROW_MASK).astype(np.int32), (visits >> ROW_BITS).astype(np.int32))


@kernel
def _deal(
    options: NDArray[np.int32],
    sizes: NDArray[np.uint32],
    families: NDArray[np.int64],
    largest: int,
    family_sizes: NDArray[np.int64],
    tree_sizes: NDArray[np.int64],
    free: NDArray[np.int64],
    batches: NDArray[np.int32],
    roots: NDArray[np.int32],
    cut: NDArray[np.int32],
) -> int:
    """Lay the texts end to end, depth first. A batch is a stretch of that line.

    Writes to `cut` the rows whose likeliest option is in another batch, and returns how many. `free` is
    where a row's next child goes.
    """
    for row in range(len(sizes)):
        for option in range(OPTIONS):
            if options[row, option] >= 0:
                _join(families, row, options[row, option])
    for row in range(len(sizes)):
        families[row] = families[families[row]]
    for row in range(len(sizes) - 1, -1, -1):
        family_sizes[families[row]] += sizes[row]
        tree_sizes[row] += sizes[row]
        if options[row, 0] >= 0:
            tree_sizes[options[row, 0]] += tree_sizes[row]
    end = found = 0
    for row in range(len(sizes)):
        family, parent = families[row], options[row, 0]
        if family_sizes[family] <= largest:
            if row != family:
                batches[row] = batches[family]
            elif family_sizes[row] > sizes[row]:
                batches[row], end = end // BATCH_BYTES, end + family_sizes[row]
        elif parent < 0:
            if tree_sizes[row] > sizes[row]:
                batches[row], free[row], end = end // BATCH_BYTES, end + sizes[row], end + tree_sizes[row]
        else:
            root, start = roots[parent], free[parent]
            roots[row], free[row], free[parent] = root, start + sizes[row], start + tree_sizes[row]
            piece = 0 if tree_sizes[root] <= largest else (start - batches[root] * BATCH_BYTES) // largest
            batches[row] = batches[root] + piece * (largest // BATCH_BYTES)
            cut[found] = row
            found += batches[row] != batches[parent]
    return found


@inlined
def root_of(parents: NDArray[np.int64], row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@inlined
def _join(parents: NDArray[np.int64], one: int, other: int) -> None:
    root, other_root = root_of(parents, one), root_of(parents, other)
    parents[max(root, other_root)] = min(root, other_root)


@kernel
def link(parents: NDArray[np.int64], rows: NDArray[np.int32], others: NDArray[np.int32]) -> None:
    """Join the sets of each row and its other. A set's first row is its own parent."""
    for at in range(len(rows)):
        _join(parents, rows[at], others[at])


@kernel
def flattened(parents: NDArray[np.int64]) -> NDArray[np.int64]:
    """Makes each row's parent the first of its set."""
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
    return parents
