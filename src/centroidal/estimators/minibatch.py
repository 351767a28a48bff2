"""The MiniBatchKMeans estimator."""

import dataclasses
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.bare.centers import Init
from centroidal.estimators.centers import CenterModel
from centroidal.estimators.metrics import MetricName, metric_named
from centroidal.methods.draft import sample
from centroidal.methods.kmeans import kmeans
from centroidal.methods.lloyd import Rules
from centroidal.methods.minibatch import Pace, Stream, absorb, begin, minibatch
from centroidal.rows.protocol import Rows


class MiniBatchKMeans(CenterModel):
    """k-means from small batches of rows, with the interface of scikit-learn's. Labels and cost are exact.

    Use it for data that arrives in pieces. For data in memory, `KMeans` finds a lower cost.

    Parameters
    ----------
    n_clusters, metric, init, random_state
        As for `KMeans`. Seeds are refined on `init_size` rows before the first batch; an array is used as it is.
    max_iter : int, default=100
        The most passes' worth of batches.
    batch_size : int, default=1024
        For wide sparse rows, `fit` raises it until a batch stores an eighth as many values as the centers.
    verbose : int, default=0
        If not 0, print how the run ended.
    compute_labels : bool, default=True
        Whether to set ``labels_`` and ``inertia_``.
    tol : float, default=0.0
        Stop when the squared movement of the centers falls below ``tol`` times the batch's cost, both for each row.
    max_no_improvement : int or None, default=10
        Stop after so many batches without a new low in the smoothed cost.
    init_size : int, optional
        Default: 3 times `batch_size`, and at least 10 times `n_clusters`.
    n_init : "auto" or int, default="auto"
        Starts to try on those rows. "auto" is 3 for "random" and a callable, else 1.
    reassignment_ratio : float, default=0.01
        A center with at most this share of the mean mass is moved, if that promises a lower cost.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, converged_, n_features_in_, feature_names_in_
        As for `KMeans`. After `partial_fit`, the labels and cost are those of its batch.
    n_iter_ : int
        Passes' worth of batches, rounded up.
    n_steps_ : int
        Batches.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MetricName = "euclidean",
        init: Init = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: checks.RandomSource = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: Literal["auto"] | int = "auto",
        reassignment_ratio: float = 0.01,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio

    def _pace(self, rows: Rows) -> Pace:
        n, d = rows.shape
        # An update writes all k x d values of the centers, which a small batch of sparse rows would not repay.
        least = checks.as_count(self.n_clusters, "n_clusters") * d / (8 * rows.density + 8) * (rows.density < d)
        size = min(max(checks.as_count(self.batch_size, "batch_size"), int(least)), n)
        patience = self.max_no_improvement and checks.as_count(self.max_no_improvement, "max_no_improvement")
        starvation = checks.as_tolerance(self.reassignment_ratio, "reassignment_ratio")
        steps = checks.as_count(self.max_iter, "max_iter") * n // size
        return Pace(size, steps, patience, checks.as_tolerance(self.tol), starvation)

    def _begin(self, data: Any, rows: Rows, pace: Pace, rng: np.random.Generator) -> Stream:
        k, spherical = checks.as_cluster_count(self.n_clusters, rows.shape[0]), metric_named(self.metric).spherical
        size = (
            max(3 * pace.batch_size, 10 * k) if self.init_size is None else checks.as_count(self.init_size, "init_size")
        )
        part = sample(rows, max(size, k), rng)
        part = part if part.shape[0] >= k else rows
        starts = self._starts(data, part, k, np.empty((0, rows.shape[1]), rows.dtype), self._runs(auto=3), rng)
        if not (isinstance(self.init, str) or callable(self.init)):
            return begin(next(starts))
        return begin(
            kmeans(
                part,
                starts,
                Rules(tol=0.01 * k, spherical=spherical),
                "auto" if k * rows.shape[1] < 2**14 else "plain",
                rng,
            ).centers
        )

    def _finish(self, X: Any, data: Any, rows: Rows, stream: Stream, first: bool) -> Self:
        metric = metric_named(self.metric)
        centers = metric.publish(stream.centers).astype(
            metric.center_type(data) if first else self.cluster_centers_.dtype
        )
        if self.compute_labels:
            sites = metric.embed(centers)
            self.labels_ = rows.nearest(sites)
            self.inertia_ = metric.cost(rows, sites, self.labels_)
        else:
            for name in ("labels_", "inertia_"):
                self.__dict__.pop(name, None)
        if first:
            self._match_columns(X, data, reset=True)
        self._stream, self._published = stream, centers.copy()
        self.cluster_centers_, self.n_steps_ = centers, stream.steps
        return self

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X from batches drawn at random. y is ignored."""
        data, metric = checks.as_data(X), metric_named(self.metric)
        n, rng = data.shape[0], checks.as_generator(self.random_state)
        rows = metric.rows(data, checks.as_weights(sample_weight, n))
        pace = self._pace(rows)
        if not self.compute_labels:
            checks.check_finite(data)
        try:
            stream, converged = minibatch(rows, self._begin(data, rows, pace, rng), pace, metric.spherical, rng)
        except ValueError:
            checks.check_finite(data)  # name the row of X, not that of a batch
            raise
        self._finish(X, data, rows, stream, first=True)
        self._rng, self.converged_, self.n_iter_ = rng, converged, -(-stream.steps * pace.batch_size // n)
        if self.verbose:
            print(f"{'Converged' if converged else 'Stopped'} after {stream.steps} batches.")
        return self

    def partial_fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Update the centers from one batch, which is all of X. The first needs at least `n_clusters` rows."""
        data, metric = checks.as_data(X), metric_named(self.metric)
        rows = metric.rows(data, checks.as_weights(sample_weight, data.shape[0]))
        pace = self._pace(rows)
        if first := not hasattr(self, "_stream"):
            checks.check_finite(data)
            self._rng = checks.as_generator(self.random_state)
            stream = self._begin(data, rows, pace, self._rng)
        else:
            self._match_columns(X, data, reset=False)
            stream = self._stream
            if not np.array_equal(self.cluster_centers_, self._published):  # users do assign to cluster_centers_
                given = checks.as_centers(self.cluster_centers_, "cluster_centers_", data.shape[1], np.dtype(float))
                stream = dataclasses.replace(stream, centers=np.asarray(metric.embed(given), np.float64))
        return self._finish(X, data, rows, absorb(stream, rows, metric.spherical, pace.starvation, self._rng), first)
