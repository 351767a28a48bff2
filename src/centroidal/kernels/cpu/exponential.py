"""exp, lane by lane, within a few units of the last place."""

import math

from centroidal.kernels.cpu.vector import Lanes, fma, into_exponent, maximum, where
from centroidal.runtime.jit import inline

_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a biased integer in the lowest bits
_LOG2_HIGH = round(math.log(2) * 2**32) / 2**32  # its products with small integers are exact
_LOG2_LOW = -4.2009150726810846e-11  # log 2 - _LOG2_HIGH
_TERMS = tuple(1 / math.factorial(n) for n in range(13))
_LEAST = -345.0  # below this the result is 0, so that no product of two results is subnormal, which is slow


@inline
def exp(x: Lanes) -> Lanes:
    """For x up to 700: 2^n times Taylor's series at x - n log 2."""
    rounded = fma(maximum(x, _LEAST), 1 / math.log(2), _ROUNDER)
    n = rounded - _ROUNDER
    r = fma(n, -_LOG2_LOW, fma(n, -_LOG2_HIGH, x))
    square = r * r
    even = fma(fma(fma(fma(square, _TERMS[12], _TERMS[10]), square, _TERMS[8]), square, _TERMS[6]), square, _TERMS[4])
    odd = fma(fma(fma(fma(square, _TERMS[11], _TERMS[9]), square, _TERMS[7]), square, _TERMS[5]), square, _TERMS[3])
    series = fma(fma(odd, square, 1.0), r, fma(fma(even, square, 0.5), square, 1.0))
    return where(x < _LEAST, 0.0, series * into_exponent(rounded))
