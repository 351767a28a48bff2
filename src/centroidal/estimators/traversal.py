"""The farthest-first order of the rows."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.opening import delivered, opened
from centroidal.estimators.sources import MemoryLimit
from centroidal.estimators.spaces import Metric, Precomputed, space_of
from centroidal.methods.seeding import fill_up, traverse_farthest
from centroidal.rows.protocol import Doubles, Indices, Labels
from centroidal.rows.spread.blocks import rowwise


@dataclass(frozen=True)
class FarthestFirst:
    indices: Indices
    radii: Doubles
    witness: int
    labels: Labels
    distances: Doubles


def farthest_first(
    X: ArrayLike,
    k: int,
    *,
    start: int = 0,
    given: ArrayLike | None = None,
    metric: Metric = "euclidean",
    p: float = 2,
    device: str | None = None,
    memory_limit: MemoryLimit = None,
) -> FarthestFirst:
    """Pick k rows, each the farthest from those before it. A tie goes to the first row, and no row is picked twice.

    No k centers, on the rows or off them, have a radius below half of ``radii[-1]``.

    Parameters
    ----------
    X : array-like of shape (n, d)
    k : int
    start : int, default=0
        The first pick, unless points are `given`.
    given : array-like of shape (m, d), optional
        Points that were chosen earlier, and do not count toward k. With "precomputed", their row indices.
    metric, p
        As for `KCenter`.
    device, memory_limit
        As for `KMeans`.

    Returns
    -------
    indices : int64 array of shape (k,)
    radii : array of shape (k,)
        After each pick, the largest distance from a row to its nearest pick or given point.
    witness : int
        The row at the last radius, which would be picked next.
    labels : int32 array of shape (n,)
        Each row's nearest center: 0 to m - 1 for the given points, and then the picks in order.
    distances : array of shape (n,)
        From each row to that center.

    Examples
    --------
    >>> from centroidal import farthest_first
    >>> walk = farthest_first([[0], [1], [2], [8], [9], [10]], 2)
    >>> walk.indices.tolist(), walk.radii.tolist(), walk.witness
    ([0, 5], [10.0, 2.0], 2)
    """
    with opened(X, None, memory_limit, on=device) as (data, _):
        walk = traverse(data, k, start, given, metric, p)
        return dataclasses.replace(
            walk, **{name: delivered(value, data) for name, value in vars(walk).items() if name != "witness"}
        )


def traverse(X: Any, k: int, start: int, given: ArrayLike | None, metric: Metric, p: float) -> FarthestFirst:
    """Of rows that have been opened."""
    data, space, k = checks.as_data(X), space_of(metric, p), checks.as_count(k, "k")
    n = data.shape[0]
    if isinstance(start, bool) or not isinstance(start, numbers.Integral) or not -n <= int(start) < n:
        raise ValueError(f"start must be the index of one of the {n} rows, got {start!r}.")
    space.check(data)
    points = space.points(data)
    sites = space.embed(space.as_centers(given, "given", data), points, "given")
    taken = np.unique(sites if isinstance(space, Precomputed) else np.empty(0)).astype(np.int64)
    if k > n - len(taken):
        raise ValueError(f"There are more picks than rows: k={k}, but X has {n - len(taken)} rows to pick from.")
    walk = traverse_farthest(points, k, sites, int(start) % n)
    indices = fill_up(np.r_[taken, walk.picks], len(taken) + k, None)[len(taken) :]
    radii = space.distances(np.pad(walk.radii, (0, k - len(walk.radii))))
    return FarthestFirst(indices, radii, walk.witness, walk.labels, rowwise(space.distances, walk.squares))
