"""How far a score may be off, when rows of one group (copies, an outlet, a user) are not independent."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Z_95 = 1.959964


def standard_error(values: NDArray[np.float64], groups: NDArray[np.uint64]) -> float:
    """Of the mean of `values`: the larger of the plain and the cluster-robust estimate."""
    residuals = values - values.mean()
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    variances = [(sums**2).sum() * len(sums) / max(len(sums) - 1, 1) for sums in (residuals, by_group)]
    return math.sqrt(max(variances)) / len(values)


def share_interval(hits: NDArray[np.bool_], groups: NDArray[np.uint64]) -> tuple[float, float]:
    """Wilson's 95% interval, at the number of independent rows that the groups leave."""
    share, error = float(hits.mean()), standard_error(hits.astype(np.float64), groups)
    rows = share * (1 - share) / error**2 + 1 if error else len(np.unique(groups))
    low, high = wilson(np.array(share), np.array(rows))
    return float(low), float(high)


def wilson(
    shares: NDArray[np.float64], rows: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Wilson's 95% interval of each share of so many independent rows."""
    pad = _Z_95**2 / rows
    middle = (shares + pad / 2) / (1 + pad)
    reach = np.sqrt(pad * shares * (1 - shares) + pad**2 / 4) / (1 + pad)
    return (middle - reach).clip(0, shares), (middle + reach).clip(shares, 1)


def ratio_interval(
    parts: NDArray[np.int64], wholes: NDArray[np.int64], groups: NDArray[np.uint64]
) -> tuple[float, float]:
    """The 95% interval of `parts.sum() / wholes.sum()`, a share, by the delta method."""
    share = float(parts.sum() / wholes.sum())
    # Rows that all agree have no spread, and still leave a doubt of about three rows.
    reach = _Z_95 * standard_error((parts - share * wholes) / wholes.mean(), groups) or 3 / len(parts)
    return max(0.0, share - reach), min(1.0, share + reach)


def surely_positive(gains: NDArray[np.float64], groups: NDArray[np.uint64]) -> bool:
    """Whether the 95% interval of the mean of paired differences lies above zero.

    One tie is imagined, so that a handful of equal gains is no proof.
    """
    gains, groups = np.append(gains, 0), np.append(groups, groups.max() + np.uint64(1))
    return bool(gains.mean() > _Z_95 * standard_error(gains, groups))
