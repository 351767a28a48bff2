"""Each cluster's running sums, in float64, about its own center c:

    mass = sum w        pull = sum w (x - c)        cost = sum w |x - c|^2

Rows are posted only when their label changes. Each *part* (a range of rows that the problem's shape fixes) has its own
entries, filled in row order and merged in part order, so the bits do not depend on the threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints, difference
from centroidal.kernels.cpu.matrix import Matrix, read
from centroidal.kernels.cpu.screen import lanes_below
from centroidal.kernels.cpu.vector import TILE, bits, fma, load, lowest, splat, store, total
from centroidal.runtime.jit import inline, kernel

Flags = NDArray[np.bool_]

MASS, COST, POSTS, SCALARS = 0, 1, 2, 3  # an entry is the pull, then these
# A sum that has shrunk by this factor has lost 12 of its 53 bits to cancellation, and is counted afresh.
_SHRUNK = 2.0**-12


class Ledger(NamedTuple):
    """What a pass has changed."""

    weights: Doubles  # (n,), or empty for all ones
    posted: Ints  # (n,): the label under which each row is counted, or -1
    wanted: Flags  # (k,): the clusters to post to
    entries: Doubles  # (parts, k, at least d + SCALARS)
    span: int  # rows in a part


class Totals(NamedTuple):
    """The sums of all passes."""

    pull: Doubles  # (k, d)
    mass: Doubles
    cost: Doubles
    peak_mass: Doubles  # the most since the cluster was last counted afresh
    peak_cost: Doubles
    means: Doubles  # (k, d); an empty cluster's is its center
    stale: Flags


@inline
def _add(entries: Doubles, at: int, value: float) -> None:
    store(entries, at, load(entries, at, 1) + value)


@inline
def _enter(X: Matrix, row: int, centers: Doubles, center: int, weight: float, entries: Doubles, at: int) -> None:
    d = X.shape[1]
    square, column = 0.0, 0
    if d >= 8:
        squares = splat(0.0, 8)
        while column + 8 <= d:
            gap = difference(X, row, centers, center, column)
            store(entries, at + column, fma(gap, weight, load(entries, at + column, 8)))
            squares = fma(gap, gap, squares)
            column += 8
        square = total(squares)
    while column < d:
        last = read(X, row, column) - read(centers, center, column)
        _add(entries, at + column, weight * last)
        square += last * last
        column += 1
    _add(entries, at + d + MASS, weight)
    _add(entries, at + d + COST, weight * square)
    _add(entries, at + d + POSTS, 1.0)


@inline
def post(X: Matrix, centers: Doubles, labels: Ints, ledger: Ledger, start: int, stop: int, commit: bool) -> None:
    """Move the rows whose label has changed from one cluster's entry to the other's. They lie in one part."""
    _, k, stride = ledger.entries.shape
    first = start // ledger.span * k
    for at in range(start, stop, TILE):
        now = load(labels, at, TILE)
        moved = ~bits(now == load(ledger.posted, at, TILE)) & lanes_below(stop - at)
        if not moved:
            continue
        while moved:
            row, moved = at + lowest(moved), moved & (moved - 1)
            weight = ledger.weights[np.uint64(row)] if len(ledger.weights) else 1.0
            center, left = labels[np.uint64(row)], ledger.posted[np.uint64(row)]
            while center >= 0 and weight != 0:
                if ledger.wanted[np.uint64(center)]:
                    _enter(X, row, centers, center, weight, ledger.entries, (first + center) * stride)
                center, left, weight = left, np.int32(-1), -weight
        if commit:
            store(ledger.posted, at, now)


@kernel
def post_rows(X: Matrix, centers: Doubles, labels: Ints, ledger: Ledger, start: int, end: int) -> None:
    """Post rows apart from the pass that labelled them. `posted` stays: other threads post to other clusters."""
    while start < end:
        stop = min((start // ledger.span + 1) * ledger.span, end)
        post(X, centers, labels, ledger, start, stop, False)
        start = stop


@kernel
def follow(totals: Totals, old: Doubles, new: NDArray[np.floating], shifts: Doubles) -> None:
    """Restate the sums about new centers, copy those over the `old`, and write how far each has moved."""
    k, d = old.shape
    for center in range(k):
        differing = 0
        for column in range(d):
            differing += old[center, column] != new[center, column]
        shifts[center] = 0
        if differing:
            mass, square, along = totals.mass[center], 0.0, 0.0
            for column in range(d):
                shift = new[center, column] - old[center, column]
                square += shift * shift
                along += shift * totals.pull[center, column]
                totals.pull[center, column] -= mass * shift
                old[center, column] = new[center, column]
                if mass == 0:
                    totals.means[center, column] = new[center, column]
            totals.cost[center] += mass * square - 2 * along
            totals.peak_cost[center] = max(totals.peak_cost[center], totals.cost[center])
            shifts[center] = max(np.sqrt(square), 1e-160)  # the square may have underflowed


@kernel
def merge(totals: Totals, centers: Doubles, entries: Doubles) -> tuple[float, int]:
    """Empty the entries into the totals, and renew the means. Returns the cost, and the count of stale clusters."""
    k, d = centers.shape
    cost, stale = 0.0, 0
    for center in range(k):
        touched = totals.stale[center]
        if touched:  # the entries hold all its rows
            totals.mass[center] = totals.cost[center] = totals.peak_mass[center] = totals.peak_cost[center] = 0
            for column in range(d):
                totals.pull[center, column] = 0
        for part in range(len(entries)):
            entry = entries[part, center]
            if entry[d + POSTS]:
                touched = True
                totals.mass[center] += entry[d + MASS]
                totals.cost[center] += entry[d + COST]
                for column in range(d):
                    totals.pull[center, column] += entry[column]
                for column in range(d + SCALARS):
                    entry[column] = 0
        mass, own = totals.mass[center], totals.cost[center]
        if touched:
            divisor = mass if mass > 0 else np.inf
            for column in range(d):
                totals.means[center, column] = centers[center, column] + totals.pull[center, column] / divisor
        totals.peak_mass[center] = max(totals.peak_mass[center], mass)
        totals.peak_cost[center] = max(totals.peak_cost[center], own)
        sound = mass >= _SHRUNK * totals.peak_mass[center] and _SHRUNK * totals.peak_cost[center] <= own < np.inf
        totals.stale[center] = not sound
        stale += not sound
        cost += own
    return cost, stale
