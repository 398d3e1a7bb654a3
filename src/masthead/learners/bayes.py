"""What counting terms by class says: how telling each term is, and its naive Bayes evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.sparse import SparseRows
from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import prefetch
from masthead.learners.classes import Members
from masthead.learners.linear import Linear


@dataclass(frozen=True)
class ClassCounts:
    """For each class, the columns that its rows have, and in how many of those rows."""

    columns: int
    members: Members
    present: list[NDArray[np.uint32]]
    counts: list[NDArray[np.float32]]

    @classmethod
    def of(cls, matrix: SparseRows, columns: int, members: Members, work: Work) -> Self:
        def count(label: int) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
            tally, present = np.zeros(columns, np.uint32), np.empty(columns + 1, np.uint32)
            present = present[: _tally(matrix, members.of_class(label), tally, present)].copy()
            return present, tally[present].astype(np.float32)

        present, counts = zip(*work.map(count, range(members.classes)), strict=True)
        return cls(columns, members, list(present), list(counts))

    @property
    def rows_of_class(self) -> NDArray[np.int64]:
        return np.diff(self.members.starts)

    @cached_property
    def totals(self) -> NDArray[np.float32]:
        """In how many rows each column occurs."""
        return self._sum_by_column(self.counts)

    def _sum_by_column(self, values: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        sums = np.zeros(self.columns, np.float32)
        for present, of_class in zip(self.present, values, strict=True):
            _add_at(sums, present, of_class)
        return sums

    def divergence(self, smoothing: float) -> NDArray[np.float32]:
        """How far each column's rows are from the archive's mix of classes (Kullback-Leibler, in nats).

        Every column first gets `smoothing` imagined rows of that mix, so one sighting proves little.
        """
        # With p = (count + imagined) / seen, the sum of p log(p / share) over all classes is
        # log(smoothing / seen) plus a term for each class that has the column. Only those are visited.
        imagined = (smoothing * self.rows_of_class / self.rows_of_class.sum()).tolist()
        parts = [
            (counts + rows) * np.log1p(counts / rows)
            for counts, rows in zip(self.counts, imagined, strict=True)
        ]
        seen = self.totals + np.float32(smoothing)
        nats: NDArray[np.float32] = self._sum_by_column(parts) / seen + np.log(smoothing / seen)
        return nats.clip(min=0)

    def add_evidence(
        self, model: Linear, renumbered: NDArray[np.uint32], work: Work, *, weight: float, smoothing: float
    ) -> None:
        """Add each column's log odds for a class against the rest to the model, at its new number.

        A column's odds for the classes that never had it are taken off all its classes. That changes no
        answer, and keeps the weights sparse.
        """
        masses = np.array([counts.sum(dtype=np.float64) for counts in self.counts])
        imagined = (smoothing * masses / max(masses.sum(), 1)).tolist()
        totals = self.totals + np.float32(smoothing)

        def add_block(block: int) -> None:
            for label in model.classes_in(block):
                present, counts = self.present[label], self.counts[label]
                odds = np.log((1 + counts / imagined[label]) / (1 - counts / totals[present]))
                _add_at(model.of_class(label), renumbered[present], odds * np.float32(weight))

        work.run(add_block, range(model.blocks))


@kernel
def _tally(
    matrix: SparseRows, rows: NDArray[np.int64], tally: NDArray[np.uint32], present: NDArray[np.uint32]
) -> int:
    """Count the columns of `rows`, and list each once. Returns how many there are."""
    distinct = np.uint64(0)
    for step in range(len(rows)):
        prefetch(matrix.starts, rows[min(step + 8, len(rows) - 1)])
        ahead = matrix.starts[rows[min(step + 4, len(rows) - 1)]]
        prefetch(matrix.columns, ahead)
        prefetch(matrix.columns, ahead + 16)
        for at in range(np.uint64(matrix.starts[rows[step]]), np.uint64(matrix.starts[rows[step] + 1])):
            column = matrix.columns[at]
            present[distinct] = column
            distinct += np.uint64(tally[column] == 0)
            tally[column] += 1
    return np.int64(distinct)  # type: ignore[return-value]


@kernel
def _add_at(sums: NDArray[np.float32], places: NDArray[np.uint32], values: NDArray[np.float32]) -> None:
    for at in range(len(places)):
        prefetch(sums, places[min(at + 32, len(places) - 1)])
        sums[places[at]] += values[at]
