"""Sort keys along a Hilbert curve."""

import functools

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.team import Shared

LEVELS = 20


@functools.cache
def steps() -> Ints:
    """Four levels at once: at [state, x, y], four times the eight bits of the curve, plus the next state."""
    state, x, y = np.indices((4, 16, 16))
    swap, flip, digits = state & 1, state >> 1, 0
    for level in (3, 2, 1, 0):
        right, up = (x >> level & 1) ^ flip, (y >> level & 1) ^ flip
        right, up = np.where(swap, up, right), np.where(swap, right, up)
        digits = 4 * digits + (3 * right ^ up)
        swap, flip = swap ^ (1 - up), flip ^ (right & (1 - up))
    return np.ravel(4 * digits + 2 * flip + swap).astype(np.int32)


@Shared
def write_keys(
    _: int, start: int, stop: int, points: Doubles, frame: tuple[float, float, float], table: Ints, index_bits: int,
    staged: bool, keys: NDArray[np.int64],
) -> float:  # fmt: skip
    """Each key is a round, the place on the curve and the point's index. Rounds, if `staged`, grow eightfold."""
    for at in range(start, stop):
        x, y = np.int64((points[at, 0] - frame[0]) * frame[2]), np.int64((points[at, 1] - frame[1]) * frame[2])
        place, state, stage = 0, 0, 7
        for shift in range(LEVELS - 4, -1, -4):
            entry = table[np.uint64(state * 256 + (x >> shift & 15) * 16 + (y >> shift & 15))]
            place, state = place * 256 + (entry >> 2), entry & 3
        coin = (at + 1) * 0x5851F42D4C957F2D  # a fixed hash: the order has to be the same every time
        coin = (coin ^ (coin >> 29)) * 0x2545F4914F6CDD1D >> 33
        while staged and stage and not coin & 7:
            coin, stage = coin >> 3, stage - 1
        keys[at] = stage << 60 | (place << 20) >> index_bits << index_bits | at
    return 0.0
