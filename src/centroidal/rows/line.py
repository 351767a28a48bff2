"""The dynamic program's table for sorted values on a line."""

import numpy as np

from centroidal.kernels.cpu.line import Layer, solve
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime import pool, progress

_BLOCK = 2**16  # ends that one thread solves together


def best_cuts(values: Doubles, weights: Doubles, walls: Indices, k: int) -> Indices:
    """The starts of the k runs with the least sum of squares. A run starts at each wall, the first being 0."""
    n, ends = len(values), np.r_[walls[1:], len(values)]
    running, sums, before, after = np.zeros((4, n + 9))
    np.cumsum(weights, out=running[1 : n + 1])
    np.cumsum(weights * values, out=sums[1 : n + 1])
    floors = np.r_[np.int32(0), np.repeat(walls.astype(np.int32), ends - walls)]
    starts, reach = np.empty((k, n + 1), np.int32), 0
    for j in range(k):
        progress.report("solving", j, k)
        last = min(int(ends[min(j, len(ends) - 1)]), n - (k - 1 - j))
        layer = Layer(running, sums, floors, before, after, starts[j], j + 1, last, reach, running[n] * 2.0**-52)
        count = last - j if j < k - 1 else 1  # of the last layer, only the whole matters
        solve(pool.job(count, 1.0, 1, count), layer, 2 ** count.bit_length(), _BLOCK if count > _BLOCK else 1, True)
        if count > _BLOCK:
            solve(pool.job(count, 15.0 * count, _BLOCK), layer, _BLOCK // 2, 1, False)
        before, after, reach = after, before, last
    cuts = [n]
    for j in reversed(range(k)):
        cuts.append(int(starts[j, cuts[-1]]))
    return np.array(cuts[:0:-1])
