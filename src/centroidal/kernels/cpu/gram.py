"""Kernel values between rows and sites, in float64. The linear kernel is the matrix product.

Each value is folded over the columns in order, so it has the same bits wherever its row and its site stand.
"""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, spaced, store, store_spaced
from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.exponential import exp
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import BLOCK, TILE, absolute, fma

LINEAR, RBF, LAPLACIAN = range(3)
ROWS = BLOCK * TILE // 32  # that meet sixteen sites in registers


@Shared
def evaluate(
    _: int, start: int, stop: int, X: Doubles, columns: Doubles, kind: int, gamma: float, out: Doubles
) -> float:
    """`columns` is as for `norms.scan`, and may leave out the last columns of X. Rows come `ROWS` at a time."""
    stride, width = X.shape[1], out.shape[1]
    d = len(columns) // (width // 16)
    for panel in range(0, width // 16, 1 + 2048 // d):  # the sites that stay in the cache
        for row in range(start, stop, ROWS):
            for block in range(panel, min(panel + 1 + 2048 // d, width // 16)):
                sums = spaced(X, row * stride, stride, ROWS, 16) * 0.0
                if kind == LINEAR:
                    for column in range(d):
                        values = spaced(X, row * stride + column, stride, ROWS, 16)
                        sums = fma(values, load(columns, (block * d + column) * 16, 16), sums)
                elif kind == RBF:
                    for column in range(d):
                        values = spaced(X, row * stride + column, stride, ROWS, 16)
                        gaps = values - load(columns, (block * d + column) * 16, 16)
                        sums = fma(gaps, gaps, sums)
                else:
                    for column in range(d):
                        values = spaced(X, row * stride + column, stride, ROWS, 16)
                        sums = sums + absolute(values - load(columns, (block * d + column) * 16, 16))
                store_spaced(out, row * width + 16 * block, width, sums)
            end = 16 * min(panel + 1 + 2048 // d, width // 16)
            for line in range(row, row + ROWS * (kind != LINEAR)):
                for at in range(line * width + 16 * panel, line * width + end, 16):
                    store(out, at, exp(load(out, at, 16) * -gamma))
    return 0.0


@Shared
def transfer(
    _: int, start: int, stop: int, gram: Doubles, rows: NDArray[np.int64], weights: Doubles, old: Ints, new: Ints,
    sums: Doubles,
) -> float:  # fmt: skip
    """Move some rows of the Gram matrix from one cluster's sum to another's, in a range of columns."""
    whole, width = start + (stop - start) // 8 * 8, sums.shape[1]
    for row in rows:
        weight, source, target = weights[row], old[row], new[row]
        for at in range(start, whole, 8):
            values = load(gram, row * gram.shape[1] + at, 8) * weight
            store(sums, source * width + at, load(sums, source * width + at, 8) - values)
            store(sums, target * width + at, load(sums, target * width + at, 8) + values)
        for at in range(whole, stop):
            sums[source, at] -= gram[row, at] * weight
            sums[target, at] += gram[row, at] * weight
    return 0.0
