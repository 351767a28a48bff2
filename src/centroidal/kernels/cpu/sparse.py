"""Passes over CSR rows, in time proportional to their stored values. Lanes run across centers.

The screen is |x|^2 + |c|^2 - 2 x.c, with x.c in the type of the transposed centers. Close calls are settled by direct
differences on the row's columns, plus the center's squares on all others. Those are |c|^2 less the squares on the
row's columns, with both sums carried in two float64 words so that nothing cancels (Knuth's two-sum).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, store
from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.expansions import two_sum
from centroidal.kernels.cpu.matrix import prefetch_row, read_tail
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import fma, lane, splat
from centroidal.runtime.jit import inline

Longs = NDArray[np.int64]


class Csr(NamedTuple):
    """Each row's columns rise strictly."""

    starts: Longs
    columns: Ints
    values: Doubles
    weights: Doubles  # (n,), or empty for all ones


class Columns(NamedTuple):
    """Centers, and the same transposed, scaled and padded to a multiple of 16."""

    centers: Doubles  # (k, d)
    values: NDArray[np.floating]  # (d, slots)
    squares: Doubles  # (2, k): the high and low words of |c|^2
    scale: float  # a power of two that brings the rows' values to at most 1
    rounding: float  # twice the unit roundoff of `values`


@inline
def _add(high: float, low: float, term: float) -> tuple[float, float]:
    rounded, lost = two_sum(high, term)
    return rounded, low + lost


@Shared
def transpose(_: int, start: int, stop: int, columns: Columns) -> float:
    """Write the squared norms of some centers, and their columns."""
    centers, d = columns.centers, columns.centers.shape[1]
    for center in range(start, stop):
        columns.squares[0, center] = columns.squares[1, center] = 0
    for begin in range(0, d, 256):
        for center in range(start, stop):
            high, low = columns.squares[0, center], columns.squares[1, center]
            for column in range(begin, min(begin + 256, d)):
                c = centers[np.uint64(center), np.uint64(column)]
                high, low = _add(high, low, c * c)
                columns.values[np.uint64(column), np.uint64(center)] = c * columns.scale
            columns.squares[0, center], columns.squares[1, center] = high, low
    return 0.0


@inline
def _squared_distance(X: Csr, row: int, columns: Columns, center: int) -> float:
    result = high = low = 0.0
    for at in range(X.starts[row], X.starts[row + 1]):
        c = columns.centers[np.uint64(center), np.uint64(X.columns[np.uint64(at)])]
        gap = X.values[np.uint64(at)] - c
        result += gap * gap
        high, low = _add(high, low, c * c)
    return result + max((columns.squares[0, center] - high) + (columns.squares[1, center] - low), 0.0)


@Shared
def measure(_: int, start: int, stop: int, X: Csr, columns: Columns, labels: Ints, out: Doubles) -> float:
    for row in range(start, stop):
        out[row] = _squared_distance(X, row, columns, labels[row])
    return 0.0


@Shared
def search(
    seat: int, start: int, stop: int, X: Csr, columns: Columns, buffers: NDArray[np.floating], lows: Doubles,
    labels: Ints, out: Doubles,
) -> float:  # fmt: skip
    """Write each row's label or, with no `labels`, all its squared distances."""
    dots, low, slots, k = buffers[seat], lows[seat], columns.values.shape[1], len(columns.centers)
    unit = 1 / (columns.scale * columns.scale)
    for row in range(start, stop):
        square, zeros = 0.0, splat(dots.dtype.type(0), 16)
        for slot in range(0, slots, 16):
            store(dots, slot, zeros)
        for at in range(X.starts[row], X.starts[row + 1]):
            prefetch_row(columns.values, X.columns[np.uint64(min(at + 6, len(X.columns) - 1))])
            value, first = X.values[np.uint64(at)], X.columns[np.uint64(at)] * slots
            square += value * value
            for slot in range(0, slots, 16):
                store(
                    dots, slot, fma(load(columns.values, first + slot, 16), value * columns.scale, load(dots, slot, 16))
                )
        slack = (X.starts[row + 1] - X.starts[row] + 8) * columns.rounding
        limit, best, count = np.inf, np.inf, 0
        for center in range(k):
            size = square + columns.squares[0, np.uint64(center)]
            score, error = size - 2 * unit * dots[np.uint64(center)], slack * (size + unit * 2.0**-80)
            if size > unit * 2.0**100 or slack > 0.5:  # the product may have overflowed, or its bound fails
                score, error = 0.0, np.inf
            low[np.uint64(center)], limit = score - error, min(limit, score + error)
            if not len(labels):
                out[row, center] = score if error < score * 2.0**-36 else _squared_distance(X, row, columns, center)
        for center in range(k if len(labels) else 0):
            if low[np.uint64(center)] <= limit:
                labels[row], count = center, count + 1
        for center in range(k if count > 1 else 0):
            if low[np.uint64(center)] <= limit:
                distance = _squared_distance(X, row, columns, center)
                if distance < best:
                    best, labels[row] = distance, center
    return 0.0


@Shared
def average(
    seat: int, start: int, stop: int, X: Csr, members: Longs, ends: Longs, columns: Columns, buffers: Doubles,
    mass: Doubles, means: Doubles, squares: Doubles,
) -> float:  # fmt: skip
    """The mass and mean of each cluster, whose rows are members[ends[j] : ends[j + 1]], and their squared distances.

    Sums are taken about each column's first value, so a mean depends on the labels alone, and that of copies is exact.
    """
    stored, pull, anchors = buffers[seat, 0], buffers[seat, 1], buffers[seat, 2]  # by column: weight, w (x - a), a
    d = means.shape[1]
    for center in range(start, stop):
        whole = 0.0
        for member in range(ends[center], ends[center + 1]):
            row = members[member]
            weight, squares[row] = X.weights[row] if len(X.weights) else 1.0, _squared_distance(X, row, columns, center)
            whole += weight
            for at in range(X.starts[row], X.starts[row + 1]):
                column = np.uint64(X.columns[np.uint64(at)])
                anchors[column] = anchors[column] if stored[column] else X.values[np.uint64(at)]
                stored[column] += weight
                pull[column] += weight * (X.values[np.uint64(at)] - anchors[column])
        mass[center] = whole
        for at in range(0, d, 8):
            if whole:
                mean = load(anchors, at, 8) * (load(stored, at, 8) / whole) + load(pull, at, 8) / whole + 0.0
            else:
                mean = read_tail(columns.centers, center, at, 8)
            store(stored, at, splat(0.0, 8))
            store(pull, at, splat(0.0, 8))
            if at + 8 <= d:
                store(means, center * d + at, mean)
            for last in range(at, d if at + 8 > d else 0):
                means[center, last] = lane(mean, last - at)
    return 0.0
