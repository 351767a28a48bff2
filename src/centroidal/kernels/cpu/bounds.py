"""Bounds kept between passes, which choose the rows and the groups of centers that reach the screen.

Each row has an upper bound on the distance to its own center, and for each group a lower bound on the distance to
that group's other centers (Ding et al., "Yinyang K-Means", 2015; with one group, Hamerly, "Making k-means even
faster", 2010). They are distances in the frame, in float32, and every operation on them rounds outward.
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.access import gather, load, store
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints
from centroidal.kernels.cpu.screen import Scratch, enqueue, lanes_below
from centroidal.kernels.cpu.vector import (
    TILE,
    Lanes,
    bits,
    fma,
    maximum,
    minimum,
    negate,
    population,
    splat,
    sqrt,
    where,
)
from centroidal.runtime.jit import inline, kernel

UP, DOWN = 1 + 2.0**-22, 1 - 2.0**-22
HIGHEST = 2.0**60  # lower bounds stop here, short of overflow


class Bounds(NamedTuple):
    """Arrays over rows are padded to whole tiles. With no rows in `upper`, only the labels are kept."""

    labels: Ints  # (n,)
    upper: Floats  # (n,)
    lower: Floats  # (groups, n)
    drift: Floats  # (k,): how far each center has moved since the last pass
    group_drift: Floats  # (groups,): the most in each group
    group_of: Ints  # (k,)
    group_size: int  # in slots


@kernel
def note_drift(bounds: Bounds, shifts: Doubles, scale: float) -> None:
    """Set the drifts from how far each center has moved."""
    for group in range(len(bounds.group_drift)):
        bounds.group_drift[group] = 0
    for center in range(len(shifts)):
        drift, group = np.float32(shifts[center] * scale * UP + 2.0**-50), bounds.group_of[center]
        bounds.drift[center], bounds.group_drift[group] = drift, max(bounds.group_drift[group], drift)


@inline
def root_below(squares: Lanes) -> Lanes:
    """A lower bound on a distance, from one on its square."""
    return sqrt(minimum(maximum(squares, 0), HIGHEST * HIGHEST)) * DOWN


@inline
def loosen(bounds: Bounds, scratch: Scratch, start: int, stop: int) -> tuple[int, int]:
    """Allow for the centers' drift, and queue the rows whose label may have changed.

    Returns their count, and the count of (row, group) pairs that the bounds leave open.
    """
    groups, n = bounds.lower.shape
    count = pairs = 0
    for at in range(start, stop, TILE):
        labels = load(bounds.labels, at, TILE)
        upper = (load(bounds.upper, at, TILE) + gather(bounds.drift, 0, labels)) * UP
        store(bounds.upper, at, upper)
        settled = splat(True, TILE)
        for group in range(groups):
            lower = fma(load(bounds.lower, group * n + at, TILE), DOWN, -bounds.group_drift[group])
            store(bounds.lower, group * n + at, lower)
            closed = upper < lower
            settled = settled & closed
            pairs += TILE - population(bits(closed))
        if groups > 1:
            store(scratch.homes, at - start, where(settled, -1, gather(bounds.group_of, 0, labels)))
        count = enqueue(scratch.queue, count, at - start, bits(negate(settled)) & lanes_below(stop - at))
    return count, pairs


@inline
def queue_group(bounds: Bounds, scratch: Scratch, start: int, stop: int, group: int, visiting: bool) -> int:
    """Queue the open rows whose label is in `group` or, if `visiting`, the others that it may hold a center for."""
    n = bounds.lower.shape[1]
    count = 0
    for at in range(start, stop, TILE):
        chosen = bits(load(scratch.homes, at - start, TILE) == group)
        if visiting:
            chosen = ~(chosen | bits(load(bounds.upper, at, TILE) < load(bounds.lower, group * n + at, TILE)))
        count = enqueue(scratch.queue, count, at - start, chosen & lanes_below(stop - at))
    return count


@inline
def note_loser(bounds: Bounds, row: int, center: int, square: float) -> None:
    """Lower the bound of a center's group to its known squared distance from the row."""
    group = bounds.group_of[center]
    bounds.lower[group, row] = min(bounds.lower[group, row], min(np.sqrt(square), HIGHEST) * DOWN - 2.0**-50)
