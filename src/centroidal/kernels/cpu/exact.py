"""Float64 distances by direct differences: the definition that every screen defers to."""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.matrix import Matrix, read, read_row
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import Lanes, convert, fma, lane, splat, sqrt, total
from centroidal.runtime.jit import inline, kernel

Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

# A squared distance outside this range may have overflowed or underflowed: the caller looks at the data.
SAFE_MAX = 1e300
SAFE_MIN = 1e-280


@inline
def difference(X: Matrix, row: int, centers: Doubles, center: int, column: int) -> Lanes:
    """Eight columns of X[row] - centers[center]."""
    return convert(read_row(X, row, column, 8), np.float64) - read_row(centers, center, column, 8)


@inline
def squared_distance(X: Matrix, row: int, centers: Doubles, center: int) -> float:
    """|X[row] - centers[center]|^2, with the same bits on every processor.

    Up to 128 columns the terms are added in the order of NumPy's `sum`, so that even ties which only rounding decides
    come out as in `((x - centers) ** 2).sum(axis=1)`.
    """
    d = X.shape[1]
    result, column = 0.0, 0
    if d >= 8:
        lanes = splat(0.0, 8)
        if d > 128:  # two chains of additions, to hide their latency
            other = lanes
            while column + 16 <= d:
                first = difference(X, row, centers, center, column)
                second = difference(X, row, centers, center, column + 8)
                lanes, other = lanes + first * first, other + second * second
                column += 16
            lanes = lanes + other
        while column + 8 <= d:
            first = difference(X, row, centers, center, column)
            lanes = lanes + first * first
            column += 8
        result = total(lanes)
    while column < d:
        last = read(X, row, column) - read(centers, center, column)
        result += last * last
        column += 1
    return result


@kernel
def label_directly(X: Matrix, centers: Doubles, labels: Ints, squares: Doubles) -> bool:
    """Label a few rows with no screen. Returns whether every distance that mattered was in the safe range."""
    safe = True
    for row in range(X.shape[0]):
        best, second = np.inf, np.inf
        for center in range(len(centers)):
            distance = squared_distance(X, row, centers, center)
            second = min(second, max(best, distance))
            if distance < best:
                best, labels[row] = distance, center
        squares[row] = best
        safe &= best < SAFE_MAX and second > SAFE_MIN
    return safe


@kernel
def measure_directly(X: Matrix, centers: Doubles, out: Doubles) -> None:
    """The squared distance from each of a few rows to every center."""
    for row in range(X.shape[0]):
        for center in range(len(centers)):
            out[row, center] = squared_distance(X, row, centers, center)


@kernel
def average_directly(
    X: Matrix, weights: Doubles, anchors: Doubles, labels: Ints, mass: Doubles, means: Doubles
) -> None:
    """Fill `mass` and `means`, which start at zero, from a few rows. `anchors` start as the centers.

    Sums are taken about each cluster's first row, so a mean depends on the labels alone, and that of copies is exact.
    """
    for row in range(X.shape[0]):
        center, weight = labels[row], weights[row] if len(weights) else 1.0
        for column in range(X.shape[1]):
            if weight and not mass[center]:
                anchors[center, column] = X[row, column]
            means[center, column] += weight * (X[row, column] - anchors[center, column])
        mass[center] += weight
    for center in range(len(anchors)):
        for column in range(X.shape[1]):
            means[center, column] = anchors[center, column] + means[center, column] / (mass[center] or np.inf)


@Shared
def measure(_: int, start: int, stop: int, X: Matrix, centers: Doubles, labels: Ints, out: Doubles) -> float:
    """out[row] = the squared distance from each row to the center of its label."""
    for row in range(start, stop):
        out[row] = squared_distance(X, row, centers, labels[row])
    return 0.0


@Shared
def find_farthest(
    seat: int, start: int, stop: int, X: Matrix, weights: Doubles, centers: Doubles, labels: Ints,
    rows: NDArray[np.int64], squares: Doubles,
) -> float:  # fmt: skip
    """Keep, for each seat, each cluster's farthest row of positive weight, the first of equals, and its square."""
    for row in range(start, stop):
        center = labels[row]
        square, record = squared_distance(X, row, centers, center), squares[seat, center]
        if (square > record or (square == record and row < rows[seat, center])) and (not len(weights) or weights[row]):
            rows[seat, center], squares[seat, center] = row, square
    return 0.0


@Shared
def all_distances(_: int, start: int, stop: int, X: Matrix, columns: Doubles, out: NDArray[np.floating]) -> float:
    """out[row, j] = the distance from each row to center j, four rows by sixteen centers at a time.

    `columns[j // 16 * d + f, j % 16]` is column f of center j.
    """
    d, k = X.shape[1], out.shape[1]
    for first in range(0, k, 16):
        for a in range(start, stop, 4):
            b, c, e = min(a + 1, stop - 1), min(a + 2, stop - 1), min(a + 3, stop - 1)
            sum_a = sum_b = sum_c = sum_e = splat(0.0, 16)
            for f in range(d):
                centers = read_row(columns, first // 16 * d + f, 0, 16)
                gap_a, gap_b = centers - read(X, a, f), centers - read(X, b, f)
                gap_c, gap_e = centers - read(X, c, f), centers - read(X, e, f)
                sum_a, sum_b = fma(gap_a, gap_a, sum_a), fma(gap_b, gap_b, sum_b)
                sum_c, sum_e = fma(gap_c, gap_c, sum_c), fma(gap_e, gap_e, sum_e)
            for row, squares in ((a, sum_a), (b, sum_b), (c, sum_c), (e, sum_e)):
                roots = sqrt(squares)
                for j in range(min(16, k - first)):
                    out[row, first + j] = lane(roots, j)
    return 0.0
