"""Each cluster's running sums, in float64, about its own center c:

    mass = sum w        pull = sum w (x - c)        cost = sum w |x - c|^2

Rows are posted only when their label changes. Each *part* (a range of rows that the problem's shape fixes) has its own
entries, filled in row order and merged in part order, so the bits do not depend on the threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, store
from centroidal.kernels.cpu.exact import Doubles, Ints, difference
from centroidal.kernels.cpu.matrix import Matrix, prefetch_row, read_tail
from centroidal.kernels.cpu.screen import lanes_below
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import TILE, bits, convert, fma, lane_numbers, lowest, splat, total, where
from centroidal.runtime.jit import inline

Flags = NDArray[np.bool_]

MASS, COST, POSTS, SCALARS = 0, 1, 2, 8  # an entry is these, then the pull
# A sum that has shrunk by this factor has lost 12 of its 53 bits to cancellation, and is counted afresh.
_SHRUNK = 2.0**-12


class Ledger(NamedTuple):
    """What a pass has changed."""

    weights: Doubles  # (n,), or empty for all ones
    posted: Ints  # (n,): the label under which each row is counted, or -1
    ways: Ints  # (k,): which of the sweeps over the rows posts to each cluster, or -1 for none
    entries: Doubles  # (parts, k, SCALARS + d rounded up to a multiple of 8)
    span: int  # rows in a part


class Totals(NamedTuple):
    """The sums of all passes."""

    pull: Doubles  # (k, d rounded up to a multiple of 8)
    mass: Doubles
    cost: Doubles
    peak_mass: Doubles  # the most since the cluster was last counted afresh
    peak_cost: Doubles
    means: Doubles  # (k, d); an empty cluster's is its center
    stale: Flags


@inline
def _enter(X: Matrix, row: int, centers: Doubles, center: int, weight: float, entries: Doubles, at: int) -> None:
    last = (X.shape[1] - 1) // 8 * 8
    squares = splat(0.0, 8)
    for column in range(0, last + 1, 8):
        if column < last:
            gap = difference(X, row, centers, center, column)
        else:
            gap = convert(read_tail(X, row, last, 8), np.float64) - read_tail(centers, center, last, 8)
        store(entries, at + SCALARS + column, fma(gap, weight, load(entries, at + SCALARS + column, 8)))
        squares = fma(gap, gap, squares)
    places = lane_numbers(4)
    scalars = where(places == MASS, splat(weight, 4), where(places == COST, splat(weight * total(squares), 4), 1.0))
    store(entries, at, load(entries, at, 4) + scalars)


@inline
def post(
    X: Matrix, centers: Doubles, labels: Ints, ledger: Ledger, start: int, stop: int, way: int, commit: bool
) -> None:
    """Move the rows whose label has changed from one cluster's entry to the other's."""
    _, k, stride = ledger.entries.shape
    part, ahead = start // ledger.span, 0
    for at in range(start - TILE, stop, TILE):
        moved, ahead, following = ahead, 0, at + TILE
        if following < stop:
            same = load(labels, following, TILE) == load(ledger.posted, following, TILE)
            todo = ahead = ~bits(same) & lanes_below(stop - following)
            while todo and X.shape[1] > 8:
                prefetch_row(X, following + lowest(todo))
                todo &= todo - 1
        part += at >= (part + 1) * ledger.span
        if not moved:
            continue
        while moved:
            row, moved = at + lowest(moved), moved & (moved - 1)
            weight = ledger.weights[np.uint64(row)] if len(ledger.weights) else 1.0
            center, left = labels[np.uint64(row)], ledger.posted[np.uint64(row)]
            while center >= 0 and weight != 0:
                if ledger.ways[np.uint64(center)] == way:
                    _enter(X, row, centers, center, weight, ledger.entries, (part * k + center) * stride)
                center, left, weight = left, np.int32(-1), -weight
        if commit:
            store(ledger.posted, at, load(labels, at, TILE))


@Shared
def post_rows(_: int, start: int, stop: int, X: Matrix, centers: Doubles, labels: Ints, ledger: Ledger) -> float:
    """Post rows apart from the pass that labelled them. The range runs over all parts once for each way."""
    length = len(ledger.entries) * ledger.span
    while start < stop:
        way, first = start // length, start % length
        post(X, centers, labels, ledger, first, min(first + stop - start, X.shape[0]), way, False)
        start = (way + 1) * length
    return 0.0


@Shared
def follow(
    _: int, start: int, stop: int, totals: Totals, old: Doubles, new: NDArray[np.floating], shifts: Doubles
) -> float:
    """Restate the sums about new centers, copy those over the `old`, and write how far each has moved."""
    d = old.shape[1]
    for center in range(start, stop):
        mass, differing = totals.mass[center], 0
        squares = along = splat(0.0, 8)
        for column in range(0, d, 8):
            shift = convert(read_tail(new, center, column, 8), np.float64) - read_tail(old, center, column, 8)
            at = center * totals.pull.shape[1] + column
            pull = load(totals.pull, at, 8)
            squares, along = fma(shift, shift, squares), fma(shift, pull, along)
            store(totals.pull, at, pull - shift * mass)
            differing |= bits(shift == 0) ^ 0xFF
        shifts[center] = 0
        if differing:
            for column in range(d):
                old[center, column] = new[center, column]
            totals.cost[center] += mass * total(squares) - 2 * total(along)
            totals.peak_cost[center] = max(totals.peak_cost[center], totals.cost[center])
            shifts[center] = max(np.sqrt(total(squares)), 1e-160)  # the square may have underflowed
    return 0.0


@Shared
def merge(_: int, start: int, stop: int, totals: Totals, centers: Doubles, entries: Doubles) -> float:
    """Empty the entries into the totals, renew the means, and mark the clusters that have to be counted afresh."""
    parts, k, stride = entries.shape
    for center in range(start, stop):
        first, touched = center * (stride - SCALARS), totals.stale[center]
        if touched:  # the entries hold all its rows
            totals.mass[center] = totals.cost[center] = totals.peak_mass[center] = totals.peak_cost[center] = 0
            for column in range(stride - SCALARS):
                totals.pull[center, column] = 0
        for part in range(parts):
            if entries[part, center, POSTS]:
                touched, at = True, (part * k + center) * stride
                totals.mass[center] += entries[part, center, MASS]
                totals.cost[center] += entries[part, center, COST]
                store(entries, at, splat(0.0, SCALARS))
                for column in range(0, stride - SCALARS, 8):
                    pull = load(totals.pull, first + column, 8) + load(entries, at + SCALARS + column, 8)
                    store(totals.pull, first + column, pull)
                    store(entries, at + SCALARS + column, splat(0.0, 8))
        mass, own = totals.mass[center], totals.cost[center]
        if touched or mass == 0:
            divisor = mass if mass > 0 else np.inf
            for column in range(centers.shape[1]):
                totals.means[center, column] = centers[center, column] + totals.pull[center, column] / divisor
        totals.peak_mass[center] = max(totals.peak_mass[center], mass)
        totals.peak_cost[center] = max(totals.peak_cost[center], own)
        sound = mass >= _SHRUNK * totals.peak_mass[center] and _SHRUNK * totals.peak_cost[center] <= own < np.inf
        totals.stale[center] = not sound
    return 0.0
