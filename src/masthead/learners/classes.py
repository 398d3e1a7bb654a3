"""Which rows belong to which class, in the form that learners take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Members(NamedTuple):
    """Class `k` has the rows `rows[starts[k]:starts[k + 1]]`. A row may be in several classes."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int64]

    @classmethod
    def of(cls, rows: NDArray[np.int64], labels: NDArray[Any], classes: int) -> "Members":
        """From the label of each of `rows`, or from a truth value for each row and class."""
        if labels.ndim == 2:
            labels, places = np.nonzero(labels.T)
            rows = rows[places]
        starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=classes))])
        # numpy sorts 16-bit keys by radix, several times as fast.
        keys = labels.astype(np.uint16) if classes <= 1 << 16 else labels
        return cls(starts, rows[np.argsort(keys, kind="stable")])

    @property
    def classes(self) -> int:
        return len(self.starts) - 1

    def of_class(self, label: int) -> NDArray[np.int64]:
        return self.rows[self.starts[label] : self.starts[label + 1]]


def balanced(rows: NDArray[np.int64], labels: NDArray[Any], size: int, seed: int) -> NDArray[np.int64]:
    """`size` of these rows for each class: a sample of a large one, and a small one repeated. 0 leaves them.

    `labels` are those of all rows, in either form that `Members.of` takes.
    """
    if not size:
        return rows
    members = Members.of(rows, labels[rows], labels.shape[1] if labels.ndim == 2 else int(labels.max()) + 1)
    random, classes = np.random.default_rng(seed), map(members.of_class, range(members.classes))
    return np.concatenate([np.resize(random.permutation(own), size) for own in classes if len(own)])
