"""The pieces of k-means, as functions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.metrics import MetricName, metric_named
from centroidal.estimators.opening import delivered, opened
from centroidal.estimators.sources import MemoryLimit
from centroidal.methods.lloyd import Assignment, Rules, Update, lloyd
from centroidal.methods.seeding import greedy_plusplus
from centroidal.rows.protocol import MAX_TRIALS, Centers, Doubles, Indices, Labels, Rows
from centroidal.rows.spread.blocks import rowwise

_EUCLIDEAN = metric_named("euclidean")


def _rows(X: ArrayLike, sample_weight: ArrayLike | None) -> Rows:
    data = checks.as_data(X)
    return _EUCLIDEAN.rows(data, checks.as_weights(sample_weight, data.shape[0]))


def nearest(
    X: ArrayLike,
    centers: ArrayLike,
    *,
    metric: MetricName = "euclidean",
    device: str | None = None,
    memory_limit: MemoryLimit = None,
) -> tuple[Labels, Doubles]:
    """Find each row's nearest center, exactly. A tie goes to the smallest index.

    Parameters
    ----------
    X : array-like of shape (n, d)
    centers : array-like of shape (k, d)
    metric : "euclidean", "cosine" or "great_circle"
    device, memory_limit
        As for `KMeans`.

    Returns
    -------
    labels : int32 array of shape (n,)
    distances : float64 array of shape (n,)
        Distances, not their squares: 1 - cos under "cosine", and km under "great_circle".
    """
    with opened(X, None, memory_limit, once=True, on=device) as (given, _):
        data, space = checks.as_data(given), metric_named(metric)
        rows = space.rows(data, None)
        sites = space.embed(checks.as_centers(centers, "centers", data.shape[1], np.dtype(np.float64)))
        labels = rows.nearest(sites)
        return delivered(labels, data), delivered(
            rowwise(space.from_squares, rows.squared_distances(sites, labels)), data
        )


def kmeans_plusplus(
    X: ArrayLike,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    random_state: checks.RandomSource = None,
    n_local_trials: int | None = None,
    x_squared_norms: ArrayLike | None = None,
    device: str | None = None,
) -> tuple[Centers, Indices]:
    """Choose well-spread rows as starting centers, by greedy k-means++.

    Parameters
    ----------
    X : array-like of shape (n, d)
    n_clusters : int
    sample_weight : array-like of shape (n,), optional
    random_state : int, Generator, RandomState or None
    n_local_trials : int, optional
        Draws for each center, up to 32. By default 2 + log(n_clusters); 1 is plain k-means++.
    x_squared_norms : array-like, optional
        Has no effect: distances are taken from differences.
    device
        As for `KMeans`.

    Returns
    -------
    centers : array of shape (n_clusters, d)
    indices : int64 array of shape (n_clusters,)
        Distinct rows, with ``centers == X[indices]``.
    """
    with opened(X, sample_weight, None, on=device) as (data, weights):
        rows = _rows(data, weights)
        k = checks.as_cluster_count(n_clusters, rows.shape[0])
        trials = 0 if n_local_trials is None else checks.as_count(n_local_trials, "n_local_trials")
        if trials > MAX_TRIALS:
            raise ValueError(f"n_local_trials must be at most {MAX_TRIALS}, got {trials}.")
        indices = greedy_plusplus(rows, k, np.empty((0, rows.shape[1])), checks.as_generator(random_state), trials)
        return delivered(rows.take(indices), data), delivered(indices, data)


@dataclass(frozen=True)
class Step:
    """One step of Lloyd's method. `cost` is that of these centers under these labels."""

    phase: Literal["assign", "update"]
    centers: Centers
    labels: Labels
    cost: float


def with_labels(rows: Rows, run: Iterable[Assignment | Update]) -> Iterator[Step]:
    for step in run:
        centers, labels = step.centers.copy(), rows.labels().copy()
        if isinstance(step, Assignment):
            yield Step("assign", centers, labels, step.cost)
        else:
            yield Step("update", centers, labels, _EUCLIDEAN.cost(rows, centers, labels))


def lloyd_steps(
    X: ArrayLike, init: ArrayLike, *, sample_weight: ArrayLike | None = None, max_iter: int = 300, tol: float = 1e-4
) -> Iterator[Step]:
    """Walk through the run that ``KMeans(len(init), init=init).fit(X)`` makes.

    Parameters
    ----------
    X : array-like of shape (n, d)
    init : array-like of shape (k, d)
    sample_weight, max_iter, tol
        As for `KMeans`.

    Yields
    ------
    Step
        With ``phase`` ("assign" or "update", in turn, from an assignment to an assignment), ``centers``, ``labels``
        and ``cost``. Each step has arrays of its own.
    """
    rows = _rows(X, sample_weight)
    centers = checks.as_centers(init, "initial centers", rows.shape[1], rows.dtype)
    checks.as_cluster_count(len(centers), rows.shape[0])
    rules = Rules(checks.as_count(max_iter, "max_iter"), checks.as_tolerance(tol))
    return with_labels(rows, lloyd(rows, centers, rules))
