"""An order of insertion that keeps both the walks and the cavities short.

Points come in random rounds of growing size, and within a round along a Hilbert curve (Amenta, Choi and Rote,
"Incremental Constructions con BRIO", 2003).
"""

import numpy as np

from centroidal.kernels.cpu.curve import LEVELS, steps, write_keys
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime import pool

_CROWD = 128  # more points than this in one cell of the curve get a curve of their own


def insertion_order(points: Doubles, staged: bool = True) -> Indices:
    n, x, y = len(points), points[:, 0], points[:, 1]
    left, bottom = x.min(), y.min()
    span, index_bits, keys = max(x.max() - left, y.max() - bottom), n.bit_length(), np.empty(n, np.int64)
    if span == 0:
        return np.arange(n)
    write_keys(pool.job(n, 12.0 * n), points, (left, bottom, (2**LEVELS - 1) / span), steps(), index_bits, staged, keys)
    keys.sort()
    order = keys & (2**index_bits - 1)
    keys >>= index_bits
    marks = keys[:: _CROWD // 2]
    for cell in np.unique(marks[2:][marks[2:] == marks[:-2]]):
        crowd = order[keys.searchsorted(cell) : keys.searchsorted(cell, "right")]
        crowd[:] = crowd[insertion_order(points[crowd], staged=False)]
    return order
