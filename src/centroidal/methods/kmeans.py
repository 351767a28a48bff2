"""k-means: the best of some runs of Lloyd's method."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from centroidal.methods.lloyd import Assignment, lloyd
from centroidal.rows.protocol import Centers, Labels, Rows
from centroidal.runtime import progress


@dataclass(frozen=True)
class Clustering:
    centers: Centers
    labels: Labels
    cost: float
    iterations: int
    converged: bool
    occupied: int  # clusters that hold some weight


def kmeans(
    rows: Rows, starts: Iterable[Centers], max_iter: int, tol: float, watch: Callable[[Assignment], None] | None = None
) -> Clustering:
    """Run from each start, and keep the lowest cost; of equals, the first."""
    best = last = None
    for start in starts:
        for step in lloyd(rows, start, max_iter, tol):
            if isinstance(step, Assignment):
                last = step
                progress.report("refining", step.updates, max_iter)
                if watch:
                    watch(step)
        if best is None or (last is not None and last.cost < best.cost * (1 - 2**-36)):  # beyond the cost's rounding
            best = last
    assert best is not None
    if best is not last:
        rows.assign(best.centers)
    # As in scikit-learn, the assignment that shows convergence counts as an iteration.
    return Clustering(
        best.centers, rows.labels(), best.cost, min(best.updates + 1, max_iter), best.converged, best.occupied
    )
