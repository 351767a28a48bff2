"""Lloyd's method: assign each row to its nearest center, move each center to its rows' mean, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from centroidal.methods.repair import assign_and_repair
from centroidal.rows.protocol import Centers, Rows

_MOMENTUM = 0.45


@dataclass(frozen=True)
class _Step:
    places: Centers  # as from `Tally.move`

    @property
    def centers(self) -> Centers:
        return np.asarray(self.places)


@dataclass(frozen=True)
class Assignment(_Step):
    """The state after an assignment (E) step. Until the next one, the labels are `rows.labels()`."""

    cost: float
    updates: int  # made so far
    converged: bool
    occupied: int  # clusters that hold some weight, or are fixed


@dataclass(frozen=True)
class Update(_Step):
    """The centers after an update (M) step."""


@dataclass(frozen=True)
class Rules:
    """Where centers may go, and when a run ends."""

    max_iter: int = 300
    tol: float = 1e-4
    fixed: int = 0  # so many centers come first and stay put
    spherical: bool = False  # rows and centers are unit vectors

    def place(self, means: Centers, centers: Centers) -> Centers:
        """The best places that are allowed to `centers`, for clusters with these means."""
        if self.spherical:
            lengths = np.sqrt(np.einsum("ij,ij->i", means, means))[:, None]
            lengths[np.abs(lengths - 1) < 2**-50] = 1  # or a center on copies of one row would never rest
            means = np.divide(means, lengths, out=centers.copy(), where=lengths > 2**-40)
        placed = means.astype(centers.dtype, copy=not self.spherical)
        placed[: self.fixed] = centers[: self.fixed]
        return placed


def lloyd(rows: Rows, centers: Centers, rules: Rules, hasty: bool = False) -> Iterator[Assignment | Update]:
    """Yield each step. The first and the last are assignments, so the final labels belong to the final centers.

    The run has converged when every center is its cluster's mean, or when an iteration has saved less than `tol` times
    the average cost of one cluster. That yardstick has no unit, and an outlier in its own cluster adds nothing to it.

    A `hasty` run overshoots the means, with momentum, which about triples its progress but may raise the cost. Once it
    stalls, and for its last update, it turns to plain steps.
    """
    previous, before = np.inf, centers
    for updates in range(rules.max_iter + 1):
        centers, tally = assign_and_repair(rows, centers, rules.fixed)
        means, moved = tally.move(centers, rules)
        stalled = rules.tol > 0 and previous - tally.cost <= rules.tol * tally.cost / len(centers)
        converged = (stalled and not hasty) or not moved
        yield Assignment(
            centers, tally.cost, updates, converged, rules.fixed + int(np.count_nonzero(tally.mass[rules.fixed :]))
        )
        if converged or updates == rules.max_iter:
            return
        if hasty and (stalled or updates == rules.max_iter - 1):
            hasty = False
        elif hasty and updates:
            centers = np.asarray(centers)
            means = rules.place(2 * tally.means - centers + _MOMENTUM * (updates > 1) * (centers - before), centers)
        before, centers, previous = centers, means, tally.cost
        yield Update(centers)
