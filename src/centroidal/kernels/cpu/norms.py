"""Squared distances under any p-norm, in float64. p = 0 counts the columns that differ, and infinity takes the widest.

Columns are folded in order, so a pair has the same bits alone as in a tile. Squaring loses nothing: in binary floating
point, the root of a rounded square is the number itself.
"""

import numpy as np

from centroidal.kernels.cpu.access import load_like, store
from centroidal.kernels.cpu.exact import Doubles, Ints, squared_distance
from centroidal.kernels.cpu.matrix import Matrix, read
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import (
    Lanes,
    absolute,
    bits,
    lane,
    lanes_of,
    lowest,
    maximum,
    power,
    smallest,
    splat,
    where,
)
from centroidal.runtime.jit import inline


@inline
def _fold(X: Matrix, row: int, columns: Doubles, first: int, p: float, zeros: Lanes) -> Lanes:
    """The squared distances from a row to one center, or to sixteen, as many as `zeros` has lanes."""
    result = zeros
    if p == 2:
        for column in range(X.shape[1]):
            gap = _gap(X, row, columns, first, column, zeros)
            result = result + gap * gap
        return result
    if p == 1:
        for column in range(X.shape[1]):
            result = result + _gap(X, row, columns, first, column, zeros)
    elif p == 0:
        for column in range(X.shape[1]):
            result = where(_gap(X, row, columns, first, column, zeros) == 0, result, result + 1)
    else:
        for column in range(X.shape[1]):
            result = maximum(_gap(X, row, columns, first, column, zeros), result)
        if p < np.inf:  # powers are taken of shares of the widest gap, which cannot overflow
            powers, widest = zeros, maximum(result, 2.0**-1000)
            for column in range(X.shape[1]):
                powers = powers + power(_gap(X, row, columns, first, column, zeros) / widest, p)
            result = result * power(powers, 1 / p)
    return result * result


@inline
def _gap(X: Matrix, row: int, columns: Doubles, first: int, column: int, like: Lanes) -> Lanes:
    return absolute(load_like(columns, (first * X.shape[1] + column) * lanes_of(like), like) - read(X, row, column))


@inline
def squared_length(X: Matrix, row: int, centers: Doubles, center: int, p: float) -> float:
    if p == 2:
        return squared_distance(X, row, centers, center)
    return lane(_fold(X, row, centers, center, p, splat(0.0, 1)), 0)


@Shared
def measure_pairs(
    _: int, start: int, stop: int, X: Matrix, centers: Doubles, p: float, labels: Ints, out: Doubles
) -> float:
    """out[row] = the squared distance from each row to the center of its label."""
    for row in range(start, stop):
        out[row] = squared_length(X, row, centers, labels[row], p)
    return 0.0


@Shared
def scan(_: int, start: int, stop: int, X: Matrix, columns: Doubles, p: float, labels: Ints, out: Doubles) -> float:
    """Write each row's squared distances to `out` or, if that has no rows, its nearest center to `labels`.

    `columns[j // 16 * d + f, j % 16]` is column f of center j, and `out` is padded to match.
    """
    for row in range(start, stop):
        best = np.inf
        for block in range(len(columns) // X.shape[1]):
            squares = _fold(X, row, columns, block, p, splat(0.0, 16))
            if len(out):
                store(out, row * out.shape[1] + 16 * block, squares)
            elif bits(squares < best):
                best = smallest(squares)
                labels[row] = 16 * block + lowest(bits(squares == best))
    return 0.0


@Shared
def rank(_: int, start: int, stop: int, X: Matrix, columns: Doubles, count: int, found: Ints, out: Doubles) -> float:
    """Write each row's nearest few of `count` centers, nearest first, and the squares to `out`, which is infinite."""
    last = out.shape[1] - 1
    for row in range(start, stop):
        for block in range(len(columns) // X.shape[1]):
            squares = _fold(X, row, columns, block, 2.0, splat(0.0, 16))
            todo = bits(squares < out[row, last]) & (1 << min(count - 16 * block, 16)) - 1
            while todo:
                square, at = lane(squares, lowest(todo)), last
                while at and square < out[row, np.uint64(at - 1)]:
                    out[row, at], found[row, at] = out[row, np.uint64(at - 1)], found[row, np.uint64(at - 1)]
                    at -= 1
                out[row, at], found[row, at] = square, 16 * block + lowest(todo)
                todo &= (todo - 1) & bits(squares < out[row, last])
    return 0.0
