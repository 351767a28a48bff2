"""Lloyd's method: assign each row to its nearest center, move each center to its rows' mean, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from centroidal.methods.repair import assign_and_repair
from centroidal.rows.protocol import Centers, Rows


@dataclass(frozen=True)
class Assignment:
    """The state after an assignment (E) step. Until the next one, the labels are `rows.labels()`."""

    centers: Centers
    cost: float
    updates: int  # made so far
    converged: bool
    occupied: int  # clusters that hold some weight


@dataclass(frozen=True)
class Update:
    """The centers after an update (M) step."""

    centers: Centers


def lloyd(rows: Rows, centers: Centers, max_iter: int, tol: float) -> Iterator[Assignment | Update]:
    """Yield each step. The first and the last are assignments, so the final labels belong to the final centers.

    The run has converged when every center is its cluster's mean, or when an iteration has saved less than `tol` times
    the average cost of one cluster. That yardstick has no unit, and an outlier in its own cluster adds nothing to it.
    """
    previous = np.inf
    for updates in range(max_iter + 1):
        centers, tally = assign_and_repair(rows, centers)
        means = tally.means.astype(rows.dtype)
        stalled = tol > 0 and previous - tally.cost <= tol * tally.cost / len(centers)
        converged = stalled or bool((means == centers).all())
        yield Assignment(centers, tally.cost, updates, converged, int(np.count_nonzero(tally.mass)))
        if converged or updates == max_iter:
            return
        centers, previous = means, tally.cost
        yield Update(centers)
