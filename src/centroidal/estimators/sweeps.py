"""Many k-means problems in one call: for each of several data sets, or for each of several k."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.metrics import metric_named
from centroidal.methods.choice import Choice, choose
from centroidal.methods.codebook import codebook
from centroidal.methods.kmeans import Clustering
from centroidal.rows import limits
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Labels
from centroidal.runtime import pool

_MOST_K = 120


@dataclass(frozen=True)
class Batch:
    centers: Centers  # (m, n_clusters, d)
    labels: Labels  # (m, n)
    costs: Doubles  # (m,)


def kmeans_batch(
    X: ArrayLike, n_clusters: int, *, max_iter: int = 10, random_state: checks.RandomSource = None
) -> Batch:
    """Cluster each of m data sets of one shape, such as the subvectors of a product quantizer.

    Parameters
    ----------
    X : array-like of shape (m, n, d)
    n_clusters : int
    max_iter : int, default=10
        Updates for each. They overshoot the means, which makes one worth about three of Lloyd's.
    random_state : int, Generator, RandomState or None

    Returns
    -------
    Batch
        With ``centers`` of shape (m, n_clusters, d), exact ``labels`` of shape (m, n) and ``costs`` of shape (m,).
    """
    stack = np.asanyarray(X)
    if stack.ndim != 3 or not len(stack):
        raise ValueError(f"X must have the shape (problems, rows, columns), got {stack.shape}.")
    k, max_iter = checks.as_cluster_count(n_clusters, stack.shape[1]), checks.as_count(max_iter, "max_iter")
    seeds = checks.as_generator(random_state).integers(2**63, size=len(stack))

    def solve(at: int) -> Clustering:
        data = checks.as_matrix(stack[at], f"X[{at}]")
        try:
            return codebook(open_rows(data), k, max_iter, np.random.default_rng(seeds[at]))
        except ValueError:
            limits.check_values(data, f"X[{at}]")
            raise

    results = pool.each(solve, len(stack), stack[0].size * k * max_iter / 100)
    centers, labels = np.stack([r.centers for r in results]), np.stack([r.labels for r in results])
    return Batch(centers, labels, np.array([r.cost for r in results]))


def choose_k(
    X: ArrayLike,
    ks: Iterable[int] | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    random_state: checks.RandomSource = None,
) -> Choice:
    """Recommend a number of clusters, from the elbow of the cost curve, the silhouette and BIC.

    Parameters
    ----------
    X : array-like of shape (n, d)
    ks : iterable of int, optional
        Default: 1 to the square root of n, and at most 120.
    sample_weight : array-like of shape (n,), optional
    random_state : int, Generator, RandomState or None

    Returns
    -------
    Choice
        ``k`` is the middle one of the three ``votes``; the silhouette's, if that finds the middle one's clusters poorly
        separated; or 1 if they do not stand out from noise, whatever `ks` holds. ``agree`` and ``note`` say whether the
        votes differ. ``costs``, ``silhouettes`` and ``bics`` run along ``ks``.
    """
    data = checks.as_data(X)
    n = data.shape[0]
    if ks is None:
        ks = range(1, min(n, max(math.isqrt(n), 3), _MOST_K) + 1)
    if not isinstance(ks, Iterable):
        raise TypeError(f"ks must list the numbers of clusters to try, such as range(1, 11), got {ks!r}.")
    counts = np.unique([checks.as_cluster_count(k, n) for k in ks])
    if not len(counts):
        raise ValueError("ks is empty.")
    checks.check_finite(data)
    rows = metric_named("euclidean").rows(data, checks.as_weights(sample_weight, n))
    return choose(rows, counts, checks.as_generator(random_state))
