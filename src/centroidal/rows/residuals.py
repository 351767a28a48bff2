"""What follows from each row's squared distance to its center, wherever the rows live."""

import math

import numpy as np

from centroidal.rows import limits
from centroidal.rows.protocol import Doubles, Indices


def total(squares: Doubles, weights: Doubles | None) -> float:
    cost = float(squares.sum() if weights is None else np.einsum("i,i->", squares, weights))
    return cost if cost < np.inf else limits.refuse_overflow()


def draw(odds: Doubles, weights: Doubles | None, shares: Doubles) -> Indices:
    """The rows at the given shares of the running sum of odds times weight. Overwrites `odds`."""
    running = np.cumsum(odds if weights is None else np.multiply(odds, weights, out=odds), out=odds)
    return running.searchsorted(np.minimum(shares * running[-1], math.nextafter(running[-1], -1)), "right")


def draw_evenly(n: int, weights: Doubles | None, offsets: Doubles) -> Indices:
    """One row from each of as many equal slices of the weight as there are offsets, in [0, 1), into them."""
    return draw(np.ones(n), weights, (np.arange(len(offsets)) + offsets) / len(offsets))


def draw_mixed(squares: Doubles, weights: Doubles | None, shares: Doubles) -> Indices:
    """Draw half by weight and half by cost. Overwrites `squares`."""
    squares += np.average(squares, weights=weights) or 1.0
    return draw(squares, weights, shares)
