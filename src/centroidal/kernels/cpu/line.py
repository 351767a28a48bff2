"""One layer of the dynamic program for k-means on a line (Grønlund et al., "Fast Exact k-Means ... in 1D", 2017).

With running sums W of the weights and S of the weighted values, the run of values l to i as one cluster takes
(S[i] - S[l])^2 / (W[i] - W[l]) off the sum of squares. The best l never falls as i rises, so each i is searched only
between the answers of two neighbors, at strides that halve.
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.access import load
from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import convert, lane_numbers, largest, smallest, splat, where
from centroidal.runtime.jit import inline


class Layer(NamedTuple):
    """Arrays are indexed by a count of values, and padded by 8."""

    weights: Doubles  # W
    sums: Doubles  # S
    floors: Ints  # the earliest start of a cluster that ends here
    before: Doubles  # the most that one cluster fewer can take off
    after: Doubles
    starts: Ints  # of the last cluster
    first: int  # the ends to solve for
    last: int
    reach: int  # the last entry of `before`
    least_weight: float  # keeps a quotient finite where rounding has swallowed a weight


@inline
def _solve(layer: Layer, end: int, low: int, high: int) -> None:
    high = min(high, end - 1)
    low = max(min(low, high), layer.floors[np.uint64(end)])
    high = max(low, high)
    weight, total = layer.weights[np.uint64(end)], layer.sums[np.uint64(end)]
    best, start = splat(-np.inf, 8), splat(0.0, 8)
    for at in range(low, high + 1, 8):
        gap, places = load(layer.sums, at, 8) - total, convert(lane_numbers(8), np.float64) + at
        mass = load(layer.weights, at, 8) * -1.0 + weight + layer.least_weight
        gain = load(layer.before, at, 8) + gap * gap / mass
        better = (best < gain) & (places < high + 1)
        best, start = where(better, gain, best), where(better, places, start)
    top = largest(best)
    layer.after[np.uint64(end)], layer.starts[np.uint64(end)] = top, smallest(where(best == top, start, np.inf))


@Shared
def solve(_: int, start: int, stop: int, layer: Layer, widest: int, narrowest: int, opening: bool) -> float:
    """Solve the ends `last - t`, for each t from `start` that is an odd multiple of a stride, or 0 if `opening`."""
    if opening:
        _solve(layer, layer.last, layer.first - 1, layer.reach)
    stride = widest
    while stride >= narrowest:
        for back in range(start + stride, stop, 2 * stride):
            end = layer.last - back
            low = layer.starts[np.uint64(end - stride)] if end - stride >= layer.first else layer.first - 1
            _solve(layer, end, low, layer.starts[np.uint64(end + stride)])
        stride //= 2
    return 0.0
