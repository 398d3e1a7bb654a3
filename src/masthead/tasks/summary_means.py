"""Means by group, as they are or as if every group had covered the same mix of strata."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit

Floats = NDArray[np.float64]

_MOST_ROUNDS = 1000
_SETTLED = 1e-9


def group_means(
    values: csr_array, groups: NDArray[np.int64], strata: NDArray[np.int64]
) -> tuple[Floats, Floats]:
    """Fits `value = group's mean + stratum's effect` by least squares, for each column of `values`.

    Groups and strata are numbered densely. Effects average zero over the rows, so with one stratum the means
    are the plain ones. Merely taking each stratum's mean off would not do: where one group wrote most of a
    stratum, that takes off the group's own lean.
    """
    in_group, in_stratum = _incidence(groups), _incidence(strata)
    shared = in_group @ in_stratum.T
    group_sizes, stratum_sizes = np.bincount(groups)[:, np.newaxis], np.bincount(strata)[:, np.newaxis]
    group_sums, stratum_sums = (in_group @ values).toarray(), (in_stratum @ values).toarray()
    overall = group_sums.sum(axis=0) / len(groups)
    effects = stratum_sums / stratum_sizes - overall
    for _ in range(_MOST_ROUNDS):
        means = (group_sums - shared @ effects) / group_sizes
        earlier, effects = effects, (stratum_sums - shared.T @ means) / stratum_sizes
        if np.abs(effects - earlier).max(initial=0) <= _SETTLED * np.abs(means).max(initial=0):
            break
    return means, effects


def mean_reach(residuals: Floats, groups: NDArray[np.int64]) -> Floats:
    """Half the width of each group's 95% interval, by Student's t. NaN for a group of one."""
    sizes = np.bincount(groups)
    freedom = np.where(sizes > 1, sizes - 1, np.nan)
    reach: Floats = stdtrit(freedom, 0.975) * np.sqrt(np.bincount(groups, residuals**2) / freedom / sizes)
    return reach


def _incidence(numbers: NDArray[np.int64]) -> csr_array:
    return csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
