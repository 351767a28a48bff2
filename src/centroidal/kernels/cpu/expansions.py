"""Exact sums and products of floats (Shewchuk, "Adaptive Precision Floating-Point Arithmetic", 1997).

An *expansion* is a sum of floats that do not overlap, smallest first, with no zeros. It lives in one row of a work
array, whose first column holds its length. Nothing may overflow or underflow.
"""

from typing import Any

from centroidal.kernels.cpu.exact import Doubles
from centroidal.runtime.jit import inline

Pair = tuple[float, float]  # a value and a correction of a few roundings

_SPLITTER = 2.0**27 + 1


@inline
def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum, and what the rounding lost (Knuth)."""
    rounded = a + b
    kept = rounded - a
    return rounded, (a - (rounded - kept)) + (b - kept)


@inline
def _two_product(a: float, b: float) -> tuple[float, float]:
    """The rounded product, and what the rounding lost (Dekker)."""
    rounded, wide_a, wide_b = a * b, _SPLITTER * a, _SPLITTER * b
    high_a, high_b = wide_a - (wide_a - a), wide_b - (wide_b - b)
    low_a, low_b = a - high_a, b - high_b
    return rounded, low_a * low_b - (((rounded - high_a * high_b) - low_a * high_b) - high_a * low_b)


@inline
def pair_sum(a: Pair, b: Pair, sign: float) -> Pair:
    """a + sign * b in two words, to within 4 u^2 (|a| + |b|), where u = 2^-53."""
    high, low = two_sum(a[0], sign * b[0])
    return two_sum(high, low + (a[1] + sign * b[1]))


@inline
def pair_product(a: Pair, b: Pair) -> Pair:
    """a * b in two words, to within 9 u^2 |a b|."""
    high, low = _two_product(a[0], b[0])
    return high, low + (a[0] * b[1] + a[1] * b[0])


@inline
def _grow(work: Doubles, target: int, term: float) -> None:
    count = 0
    for at in range(1, int(work[target, 0]) + 1):
        term, lost = two_sum(term, work[target, at])
        work[target, count + 1] = lost
        count += lost != 0
    work[target, count + 1] = term
    work[target, 0] = count + (term != 0)


@inline
def set_difference(work: Doubles, target: int, a: float, b: float) -> None:
    work[target, 0], work[target, 1] = a != 0, a
    _grow(work, target, -b)


@inline
def add_product(work: Doubles, target: int, first: int, second: int, sign: float) -> None:
    """target += sign * first * second"""
    for i in range(1, int(work[first, 0]) + 1):
        for j in range(1, int(work[second, 0]) + 1):
            term, lost = _two_product(sign * work[first, i], work[second, j])
            while term != 0:
                _grow(work, target, term)
                term, lost = lost, 0.0


@inline
def estimate(work: Doubles, target: int) -> float:
    """A float of the same sign, and very nearly the same size."""
    result = 0.0
    for at in range(1, int(work[target, 0]) + 1):
        result += work[target, at]
    return result if result != 0 or work[target, 0] == 0 else work[target, int(work[target, 0])] * 2.0**-53
