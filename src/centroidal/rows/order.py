"""Order points along a Hilbert curve, so that each run of them lies close together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.curve import hilbert, sort_by_digit, write_keys
from centroidal.rows.protocol import Indices
from centroidal.runtime import pool

MAX_COLUMNS = 6
_CROWD = 128  # more points than this in one cell of the curve get a curve of their own


def curve_order(points: NDArray[Any], staged: bool = False) -> Indices:
    """If `staged`, points come in random rounds of growing size, and follow the curve within a round.

    That keeps a triangulation's walks and cavities short (Amenta, Choi and Rote, "Incremental Constructions con BRIO",
    2003).
    """
    n, curve = len(points), hilbert(points.shape[1])
    corner = np.array([column.min() for column in points.T], np.float64)
    span = max(float(column.max()) - low for column, low in zip(points.T, corner.tolist(), strict=True))
    if span < 2.0**-1000:
        return np.arange(n)
    index_bits = max(n.bit_length(), 53 - n.bit_length())  # a few hundred cells for each point are enough
    keys, spare, scale = np.empty(n, np.int64), np.empty(n, np.int64), (2**curve.levels - 1) / span
    write_keys(pool.job(n, 12.0 * n), matrix.view(points), corner, scale, curve, index_bits, staged, keys)
    digit = -(-(60 + 3 * staged - index_bits) // 3)
    for shift in range(index_bits, index_bits + 3 * digit, digit):
        sort_by_digit(keys, shift, np.zeros(2**digit, np.int64), spare)
        keys, spare = spare, keys
    marks = keys[:: _CROWD // 2] >> index_bits
    cells = np.unique(marks[2:][marks[2:] == marks[:-2]]) << index_bits
    crowds = zip(keys.searchsorted(cells), keys.searchsorted(cells + 2**index_bits - 1), strict=True)
    order = np.bitwise_and(keys, 2**index_bits - 1, out=keys)
    for start, stop in crowds:
        order[start:stop] = order[start:stop][curve_order(points[order[start:stop]])]
    return order
