"""Sort keys along a Hilbert curve, in a few dimensions (Hamilton, "Compact Hilbert Indices", 2006)."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.matrix import Matrix, read
from centroidal.kernels.cpu.team import Shared
from centroidal.runtime.jit import kernel

_STATE_BITS = 10


class Curve(NamedTuple):
    """A machine that turns interleaved coordinates into a place on the curve, `width` bits at a time."""

    levels: int  # bits of each coordinate, up to 20
    width: int
    spread: NDArray[np.int64]  # (1024,): the bits of each number, moved d apart
    steps: Ints  # [state][bits in]: the bits out, above the next state


@functools.cache
def hilbert(d: int) -> Curve:
    """A state is the corner at which the curve enters a cell, and the axis along which it crosses it."""
    together, full = max(1, 9 // d), 2**d - 1
    numbers = np.arange(full + 1)
    ranks, evens = np.argsort(numbers ^ numbers >> 1), np.maximum(numbers - 1, 0) & ~1
    entries, turns = evens ^ evens >> 1, np.bitwise_count((evens + 1) ^ (evens + 2)).astype(int) - 1
    turns[0] = 0
    axis, corner, bits = np.indices((d, full + 1, 2 ** (d * together)))
    place = 0
    for level in reversed(range(together)):
        seen = (bits >> level * d & full) ^ corner
        rank = ranks[(seen >> axis + 1 | seen << d - axis - 1) & full]
        corner = corner ^ (entries[rank] << axis + 1 | entries[rank] >> d - axis - 1) & full
        place, axis = place << d | rank, (axis + turns[rank] + 1) % d
    spread = sum((np.arange(1024) >> bit & 1) << bit * d for bit in range(10))
    steps = np.ravel(place << _STATE_BITS | axis << d | corner).astype(np.int32)
    return Curve(min(20, 40 // d) // together * together, d * together, np.asarray(spread), steps)


@Shared
def write_keys(
    _: int, start: int, stop: int, points: Matrix, corner: Doubles, scale: float, curve: Curve, index_bits: int,
    staged: bool, keys: NDArray[np.int64],
) -> float:  # fmt: skip
    """Each key is a round, the place on the curve and the point's index. Rounds, if `staged`, grow eightfold."""
    d, width = len(corner), curve.width
    for at in range(start, stop):
        mixed = place = state = 0
        for column in range(d):
            cell = np.int64((read(points, at, column) - corner[column]) * scale)
            low, high = curve.spread[np.uint64(cell & 1023)], curve.spread[np.uint64(cell >> 10 & 1023)]
            mixed |= (low | high << 10 * d) << column
        shift = curve.levels * d
        while shift:
            shift -= width
            entry = curve.steps[np.uint64(state << width | mixed >> shift & (1 << width) - 1)]
            place, state = place << width | entry >> _STATE_BITS, entry & 2**_STATE_BITS - 1
        stage, coin = 7, (at + 1) * 0x5851F42D4C957F2D  # a fixed hash: the order has to be the same every time
        coin = (coin ^ (coin >> 29)) * 0x2545F4914F6CDD1D >> 33
        while staged and stage and not coin & 7:
            coin, stage = coin >> 3, stage - 1
        keys[at] = stage << 60 | (place << 60 - curve.levels * d) >> index_bits << index_bits | at
    return 0.0


@kernel
def sort_by_digit(keys: NDArray[np.int64], shift: int, places: NDArray[np.int64], out: NDArray[np.int64]) -> None:
    """One stable pass of a radix sort. `places` has a zero for each value of the digit."""
    mask, total = len(places) - 1, 0
    for at in range(len(keys)):
        places[np.uint64(keys[at] >> shift & mask)] += 1
    for digit in range(len(places)):
        places[digit], total = total, total + places[digit]
    for at in range(len(keys)):
        value = np.uint64(keys[at] >> shift & mask)
        out[np.uint64(places[value])] = keys[at]
        places[value] += 1
