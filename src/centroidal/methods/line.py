"""The optimal k-means of values on a line, where every cluster is a run of the sorted values."""

import numpy as np

from centroidal.rows.line import best_cuts
from centroidal.rows.protocol import Centers, Doubles, Indices, Rows, is_streamed

LARGEST_TABLE = 2**26  # distinct values times k; an entry takes 4 bytes
_MOST_GATHERED = 2**19  # rows that are not in memory
_WIDEST_WEIGHTS = 1e12  # the total over the smallest: past this, running sums lose the light rows


def _means(values: Doubles, weights: Doubles, starts: Indices) -> tuple[Doubles, Doubles]:
    """Each run's mean, and each value less that mean."""
    sizes = np.diff(starts, append=len(values))
    offsets = values - np.repeat(values[starts], sizes)
    shifts = np.add.reduceat(weights * offsets, starts) / np.add.reduceat(weights, starts)
    offsets -= np.repeat(shifts, sizes)
    return values[starts] + shifts, offsets


def _walls(values: Doubles, weights: Doubles, k: int) -> Indices:
    """Cuts that an optimum must make: joining the two values across one costs more than some whole clustering does."""
    joins = np.diff(values) ** 2 / (1 / weights[1:] + 1 / weights[:-1])
    cuts = np.sort(np.argpartition(joins, -(k - 1))[-(k - 1) :])
    offsets = _means(values, weights, np.r_[0, cuts + 1])[1]
    return np.r_[0, cuts[joins[cuts] > 2 * (weights * offsets**2).sum()] + 1]


def optimal_centers(rows: Rows, k: int) -> Centers | None:
    """In rising order. None if k is 1, the table would be too large, or there are fewer than k distinct values."""
    if k == 1 or rows.shape[0] > (_MOST_GATHERED if is_streamed(rows) else LARGEST_TABLE):
        return None
    column = rows.take(np.arange(rows.shape[0]))[:, 0]
    if rows.weights is None:
        column.sort()
        edges = np.flatnonzero(np.r_[True, column[1:] != column[:-1], True])
        values, weights = column[edges[:-1]].astype(np.float64, copy=False), np.diff(edges) / len(column)
    else:
        distinct, places = np.unique(column, return_inverse=True)
        mass = np.bincount(places, rows.weights / rows.weights.sum()).astype(np.float64)
        values, weights = distinct[mass > 0].astype(np.float64), mass[mass > 0]
    if not k <= len(values) <= LARGEST_TABLE // k or weights.min() * _WIDEST_WEIGHTS < 1:
        return None
    # Each stretch between walls gets an origin of its own, so that a far value costs the others no digits.
    walls = _walls(values, weights, k)
    cuts = best_cuts(_means(values, weights, walls)[1], weights, walls, k)
    return _means(values, weights, cuts)[0].astype(rows.dtype)[:, None]
