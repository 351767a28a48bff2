"""Local search: move a center from where it is least useful to where the error is, and keep the move if it pays.

It runs on a *summary* of the rows, where a trial costs microseconds (Fränti, "Efficiency of random swap clustering",
2018; the choice of centers follows Fritzke, "Breathing K-Means", 2020).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from centroidal.methods.budgets import Budget
from centroidal.methods.seeding import seed
from centroidal.rows.cloud import Cloud, scan_time
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Indices, Rows
from centroidal.runtime import progress

Watcher = Callable[[Cloud, int | None], None]  # hears of each start, and then of each center that is swapped
_SWAP_NOISE, _TRANSFER_NOISE = 2e-4, 1e-2  # shares of the cost


@dataclass(frozen=True)
class Summary:
    """Weighted points that stand for the rows."""

    points: Centers
    weights: Doubles


def summarize(rows: Rows, centers: Centers, size: int, rng: np.random.Generator) -> Summary:
    """The rows themselves if there are at most `size`, else the means of about so many small cells.

    Half of the cells' sites go by weight, and half by cost in the latest assignment, so no far group is lost.
    """
    n = rows.shape[0]
    if n <= size:
        points, weights = rows.take(np.arange(n)), np.ones(n) if rows.weights is None else rows.weights
    else:
        count = size - len(centers)
        picks = np.unique(rows.draw((np.arange(count) + rng.random(count)) / count))
        cells = rows.tally(np.concatenate([centers, rows.take(picks)]))
        points, weights = cells.means, cells.mass
    return Summary(points, weights) if weights.all() else Summary(points[weights > 0], weights[weights > 0])


def settle(summary: Summary, centers: Centers, fixed: int, budget: float) -> Cloud:
    """Cluster the summary from these centers. The cost stays infinite if the budget is too small for that."""
    labels = open_rows(summary.points.astype(centers.dtype)).nearest(centers)  # a type whose kernels are compiled
    cloud = Cloud(summary.points, summary.weights, labels, centers, fixed)
    while cloud.cost == np.inf and cloud.work < budget:
        cloud.take()
    return cloud


def _propose(cloud: Cloud, fixed: int, count: int, rng: np.random.Generator) -> Indices:
    """Pairs of a center and a point. Clusters are drawn by rank, with odds that fall as 1 / rank."""
    labels, k = cloud.labels, cloud.k
    costs = cloud.weights * cloud.squares
    errors = np.bincount(labels, costs, k)
    least_useful = fixed + np.bincount(labels, cloud.weights * cloud.detours, k)[fixed:].argsort(kind="stable")
    draws = rng.random((3, count))
    leaving = least_useful[((k - fixed + 1) ** draws[0]).astype(np.int64) - 1]
    needy = (-errors).argsort(kind="stable")[((np.count_nonzero(errors) + 1) ** draws[1]).astype(np.int64) - 1]
    order = labels.argsort(kind="stable")
    points = order[costs[order].cumsum().searchsorted(errors.cumsum()[needy] - draws[2] * errors[needy]) % cloud.m]
    return np.stack([leaving, points], axis=1)


def explore(
    summary: Summary, centers: Centers, fixed: int, rng: np.random.Generator, budget: Budget, watch: Watcher | None
) -> tuple[Cloud, bool]:
    """Search from these centers, and then from fresh seeds, which reach what no single swap can.

    Returns the best clustering, and whether it gains more than the summary's coarseness can explain.
    """
    best = settle(summary, centers, fixed, budget.work)
    bar = max(best.cost * (1 - _SWAP_NOISE), best.first_cost * (1 - _TRANSFER_NOISE))
    search(best, fixed, rng, budget.work, budget.patience, watch)
    left = budget.work - best.work
    for _ in range(budget.chains - 1):
        if left < best.work / 2 or len(summary.points) < len(centers):
            break
        points = open_rows(summary.points.astype(centers.dtype), summary.weights)
        cloud = settle(summary, seed(points, len(centers), rng, given=centers[:fixed]), fixed, left)
        search(cloud, fixed, rng, left, budget.patience, watch)
        best, left = min(best, cloud, key=lambda found: found.cost), left - cloud.work
    return best, best.cost < bar


def search(
    cloud: Cloud, fixed: int, rng: np.random.Generator, budget: float, patience: int, watch: Watcher | None = None
) -> None:
    """Swap until the work reaches the budget, or so many trials in a row have failed."""
    failures = 0
    if watch:
        watch(cloud, None)
    least = max(4, int(5e3 / scan_time(cloud.m, cloud.d)))  # so that the trials outweigh their proposal
    batch = min(max(8, least), patience)
    while 0 < cloud.cost < np.inf and cloud.work < budget and failures < patience and cloud.k > max(fixed, 1):
        progress.report("searching", int(100 * cloud.work / budget), 100)
        before, swaps = cloud.work, _propose(cloud, fixed, batch, rng)
        costs = cloud.costs(swaps)
        affordable = int((budget - cloud.work) * batch / (cloud.work - before)) + 2
        if costs.min() < cloud.cost * (1 - 2**-30):
            cloud.take(swaps[costs.argmin()][None])
            if watch:
                watch(cloud, int(swaps[costs.argmin(), 0]))
            failures, batch = 0, min(max(least, batch // 2), 32)
        else:
            failures += batch
            batch = max(2, min(2 * batch, 256, affordable, patience - failures))
