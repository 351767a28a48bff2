"""Passes over CSR rows, in time proportional to their stored values. Lanes run across centers.

The screen is |x|^2 + |c|^2 - 2 x.c in float64. Close calls are settled by direct differences on the row's columns, plus
the center's squares on all others. Those are |c|^2 less the squares on the row's columns, with both sums carried in
two float64 words so that nothing cancels (Knuth's two-sum).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import fma, load, splat, store
from centroidal.runtime.jit import inline

Longs = NDArray[np.int64]


class Csr(NamedTuple):
    """Each row's columns rise strictly."""

    starts: Longs
    columns: Ints
    values: Doubles
    weights: Doubles  # (n,), or empty for all ones


class Columns(NamedTuple):
    """Centers, transposed and padded to a multiple of 8."""

    values: Doubles  # (d, slots)
    squares: Doubles  # (2, slots): the high and low words of |c|^2
    k: int


@inline
def _two_sum(high: Any, low: Any, term: Any) -> tuple[Any, Any]:
    rounded = high + term
    kept = rounded - high
    return rounded, low + ((high - (rounded - kept)) + (term - kept))


@Shared
def transpose(_: int, start: int, stop: int, centers: Doubles, columns: Columns) -> float:
    """Write the centers from `start`, a multiple of 8."""
    d, slots = columns.values.shape
    for first in range(start, stop, 8):
        high = low = splat(0.0, 8)
        for begin in range(0, d, 256):
            end = min(begin + 256, d)
            for center in range(first, min(first + 8, stop)):
                for column in range(begin, end):
                    columns.values[np.uint64(column), np.uint64(center)] = centers[np.uint64(center), np.uint64(column)]
            for column in range(begin, end):
                c = load(columns.values, column * slots + first, 8)
                high, low = _two_sum(high, low, c * c)
        store(columns.squares, first, high)
        store(columns.squares, slots + first, low)
    return 0.0


@inline
def _squared_distance(X: Csr, row: int, columns: Columns, center: int) -> float:
    result = high = low = 0.0
    for at in range(X.starts[row], X.starts[row + 1]):
        c = columns.values[np.uint64(X.columns[np.uint64(at)]), np.uint64(center)]
        gap = X.values[np.uint64(at)] - c
        result += gap * gap
        high, low = _two_sum(high, low, c * c)
    return result + max((columns.squares[0, center] - high) + (columns.squares[1, center] - low), 0.0)


@Shared
def measure(_: int, start: int, stop: int, X: Csr, columns: Columns, labels: Ints, out: Doubles) -> float:
    for row in range(start, stop):
        out[row] = _squared_distance(X, row, columns, labels[row])
    return 0.0


@Shared
def search(
    seat: int, start: int, stop: int, X: Csr, columns: Columns, buffers: Doubles, labels: Ints, out: Doubles
) -> float:
    """Write each row's label and its squared distance to out[row, 0] or, with no `labels`, all squared distances."""
    dots, slots = buffers[seat], columns.values.shape[1]
    for row in range(start, stop):
        square = 0.0
        for slot in range(0, slots, 8):
            store(dots, slot, splat(0.0, 8))
        for at in range(X.starts[row], X.starts[row + 1]):
            value, first = X.values[np.uint64(at)], X.columns[np.uint64(at)] * slots
            square += value * value
            for slot in range(0, slots, 8):
                store(dots, slot, fma(load(columns.values, first + slot, 8), value, load(dots, slot, 8)))
        slack = (X.starts[row + 1] - X.starts[row] + 8) * 2.0**-51
        limit, best = np.inf, np.inf
        for center in range(columns.k):
            size = square + columns.squares[0, np.uint64(center)]
            score = size - 2 * dots[np.uint64(center)]
            dots[np.uint64(center)], limit = score - slack * size, min(limit, score + slack * size)
            if not len(labels):  # the score will do if it has lost at most 10 bits
                out[row, center] = score if score > size / 1024 else _squared_distance(X, row, columns, center)
        for center in range(columns.k if len(labels) else 0):
            if dots[np.uint64(center)] <= limit:
                distance = _squared_distance(X, row, columns, center)
                if distance < best:
                    best, labels[row], out[row, 0] = distance, center, distance
    return 0.0


@Shared
def average(
    seat: int, start: int, stop: int, X: Csr, members: Longs, ends: Longs, centers: Doubles, buffers: Doubles,
    mass: Doubles, means: Doubles,
) -> float:  # fmt: skip
    """The mass and mean of each cluster, whose rows are members[ends[j] : ends[j + 1]].

    Sums are taken about the center, so the mean of copies of a center is that center.
    """
    sums = buffers[seat]  # (d, 2): the weight of the rows that store each column, and their pull
    for center in range(start, stop):
        whole = 0.0
        for member in range(ends[center], ends[center + 1]):
            row = members[member]
            weight = X.weights[row] if len(X.weights) else 1.0
            whole += weight
            for at in range(X.starts[row], X.starts[row + 1]):
                column = np.uint64(X.columns[np.uint64(at)])
                sums[column, 0] += weight
                sums[column, 1] += weight * (X.values[np.uint64(at)] - centers[np.uint64(center), column])
        mass[center] = whole
        for at in range(len(sums)):
            column = np.uint64(at)
            c = centers[np.uint64(center), column]
            if whole and (c or sums[column, 0]):
                c = c * (sums[column, 0] / whole) + sums[column, 1] / whole
            means[np.uint64(center), column], sums[column, 0], sums[column, 1] = c, 0.0, 0.0
    return 0.0
