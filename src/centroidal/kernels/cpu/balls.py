"""The pieces of a cluster's smallest enclosing ball: its farthest row, and the ball of a few rows."""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.team import Shared
from centroidal.runtime.jit import kernel


@kernel
def find_highest(labels: Ints, values: Doubles, sign: float, rows: NDArray[np.int64], records: Doubles) -> None:
    """Note each cluster's first row with the highest `sign * value`, if that beats its record. Label -1 is left out."""
    for row in range(len(labels)):
        if labels[row] >= 0 and sign * values[row] > records[np.uint64(labels[row])]:
            rows[labels[row]], records[labels[row]] = row, sign * values[row]


@Shared
def balance(_: int, start: int, stop: int, squares: Doubles, shares: Doubles, pulls: Doubles) -> float:
    """Find the shares of each group's points in the center of their smallest ball.

    With D the squared distances, the shares a maximize a'Da / 2, which is the squared radius, and never more. Point i
    lies at (Da)[i], its pull, minus that from the center. Each step moves a share from the nearest point to the
    farthest, as in Platt's sequential minimal optimization.
    """
    size, steps = shares.shape[1], 0
    for group in range(start, stop):
        for point in range(size):
            pulls[group, point] = 0
            for other in range(size):
                pulls[group, point] += squares[group, point, other] * shares[group, other]
        for _ in range(200 * size):
            far, near = 0, -1
            for point in range(size):
                far = point if pulls[group, point] > pulls[group, far] else far
                if shares[group, point] > 0 and (near < 0 or pulls[group, point] < pulls[group, near]):
                    near = point
            gap, steps = pulls[group, far] - pulls[group, near], steps + 1
            if gap <= 2.0**-48 * pulls[group, far]:
                break
            moved = min(shares[group, near], gap / (2 * squares[group, far, near]))
            shares[group, far] += moved
            shares[group, near] -= moved
            for point in range(size):
                pulls[group, point] += moved * (squares[group, far, point] - squares[group, near, point])
    return 3.0 * size * (steps + size * (stop - start))
