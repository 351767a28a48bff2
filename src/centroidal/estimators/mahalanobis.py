"""The MahalanobisKMeans estimator."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centroidal.estimators import checks
from centroidal.estimators.base import DenseEstimator, TransformingClusterer, warn_of_empty_clusters
from centroidal.estimators.partition import Bisector
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.streaming import by_rows, fitting, summed
from centroidal.methods.covariance import column_spreads, ridged
from centroidal.methods.kmeans import Effort
from centroidal.methods.lloyd import Rules
from centroidal.methods.mahalanobis import Learner, learn
from centroidal.rows import residuals
from centroidal.rows.homes import open_moments, open_rows
from centroidal.rows.products import whiten
from centroidal.rows.protocol import Doubles, Labels, Rows
from centroidal.runtime import blas


def _as_covariance(covariance: ArrayLike, data: NDArray[Any], weights: Doubles | None) -> Doubles:
    """A singular matrix is allowed only if the rows do not vary where it has no variance."""
    given = checks.as_shaped(covariance, "covariance", (data.shape[1],) * 2)
    variances = np.where(given.diagonal() > 0, given.diagonal(), given.max())
    if (
        variances.min() > 0
        and abs(np.linalg.eigvalsh(given / np.sqrt(variances) / np.sqrt(variances)[:, None])[0]) < 1e-14
    ):
        total = open_moments(data, weights).whole(full=True).covariances[0]
        tight, loose = (ridged(given[None], variances * share)[0] for share in (1e-8, 1e-6))
        if np.linalg.solve(tight, total).trace() > 1.1 * np.linalg.solve(loose, total).trace():
            raise ValueError("covariance must be positive definite, but is singular in a direction in which X varies.")
        given = tight
    checks.as_whiteners(given, "covariance")
    return given


class MahalanobisKMeans(TransformingClusterer, DenseEstimator):
    """k-means for clusters that are all stretched the same way. Its walls are flat, but tilted.

    Parameters
    ----------
    n_clusters : int, default=8
    covariance : array-like of shape (n_features, n_features), optional
        By default, it is learned as the covariance within the clusters.
    effort : "plain", "auto" or "best", default="auto"
        As for `KMeans`.
    init : array-like of shape (n_clusters, n_features), optional
        The first centers.
    n_init : int, default=1
        Runs to make. To learn the covariance, each tries up to six guesses at it.
    max_iter : int, default=300
    tol : float, default=1e-4
        As for `KMeans`. Learning stops when the log of the determinant falls by less.
    reg_covar : float, default=1e-6
        This share of each column's spread is added to a learned covariance.
    random_state : int, Generator, RandomState or None, default=None
    memory_limit : int or str, optional
    checkpoint : path, optional
        As for `KMeans`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    covariance_, precision_ : arrays of shape (n_features, n_features)
    precision_cholesky_ : array of shape (n_features, n_features)
        ``X @ precision_cholesky_`` is the space in which the distances are Euclidean.
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    inertia_ : float
        The weighted sum of squared Mahalanobis distances. Under a learned covariance it is always about n x d.
    n_iter_ : int
    converged_ : bool
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import MahalanobisKMeans
    >>> X = [[0, 0], [10, 0], [20, 0], [0, 1], [10, 1], [20, 1]]
    >>> model = MahalanobisKMeans(2, covariance=[[100, 0], [0, 0.01]], init=[[0, 0], [20, 1]]).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        covariance: ArrayLike | None = None,
        effort: Literal["plain", "auto", "best"] = "auto",
        init: ArrayLike | None = None,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-4,
        reg_covar: float = 1e-6,
        random_state: checks.RandomSource = None,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.effort = effort
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.reg_covar = reg_covar
        self.random_state = random_state
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    @fitting
    @blas.serial()
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        checks.as_choice(self.effort, "effort", ("plain", "auto", "best"))
        rules = Rules(checks.as_count(self.max_iter, "max_iter"), checks.as_tolerance(self.tol))
        data, runs, rng = (
            self._as_data(X),
            checks.as_count(self.n_init, "n_init"),
            checks.as_generator(self.random_state),
        )
        (n, d), share = data.shape, max(checks.as_tolerance(self.reg_covar, "reg_covar"), 1e-15)
        k, weights = checks.as_cluster_count(self.n_clusters, n), checks.as_weights(sample_weight, n)
        checks.check_memory(
            100 * k * d * d, f"The moments of {k} clusters in {d:,} columns", "Reduce the columns first."
        )
        init = None if self.init is None else checks.as_shaped(self.init, "init", (k, d))
        ridge = share * column_spreads(data, weights, k)
        learner = Learner(data, weights, ridge, rules)
        if self.covariance is not None:
            covariance = _as_covariance(self.covariance, data, weights)
            effort: Effort = self.effort if init is None else "plain"
            result = learner.cluster(covariance, k if init is None else init, effort, rng, runs)
        elif init is None:
            result = learn(data, weights, k, ridge, rules, self.effort, runs, rng)
        else:
            result = learner.settle(learner.cluster(np.diag(ridge), init, "plain", rng), rng, rules.max_iter)
        self._match_columns(X, data, reset=True)
        self.cluster_centers_, self.n_iter_, self.converged_ = result.centers, result.iterations, result.converged
        self.covariance_ = result.covariance if self.covariance is None else covariance
        self.precision_cholesky_ = checks.as_whiteners(self.covariance_, "covariance")
        self.precision_ = self.precision_cholesky_ @ self.precision_cholesky_.T
        rows, sites = self._whitened(data)
        self.labels_ = rows.nearest(sites)
        self.inertia_ = residuals.total(rows.squared_distances(sites, self.labels_), weights)
        warn_of_empty_clusters(self.labels_, k)
        return self

    def _whitened(self, data: NDArray[Any]) -> tuple[Rows, Doubles]:
        checks.check_finite(data)
        centers, factor = np.asarray(self.cluster_centers_, np.float64), self.precision_cholesky_
        return open_rows(whiten(data, centers[0], factor)), whiten(centers, centers[0], factor)

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """The index of each row's nearest center, by Mahalanobis distance."""
        rows, sites = self._whitened(self._new_data(X))
        return rows.nearest(sites)

    @by_rows
    def transform(self, X: ArrayLike) -> Doubles:
        """The Mahalanobis distance from each row to each center, of shape (n_samples, n_clusters)."""
        rows, sites = self._whitened(self._new_data(X))
        return np.asarray(rows.distances(sites), np.float64)

    @summed
    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the cost of the centers on X, so that higher is better."""
        rows, sites = self._whitened(self._new_data(X))
        weights = checks.as_weights(sample_weight, rows.shape[0])
        return -residuals.total(rows.squared_distances(sites, rows.nearest(sites)), weights)

    def bisector(self, i: int, j: int) -> Bisector:
        """The plane, in the original coordinates, on which centers i and j are equally far."""
        self._check_fitted()
        first, second = self.cluster_centers_[i], self.cluster_centers_[j]
        return Bisector(self.precision_ @ (second - first), (first + second) / 2)

    def halfspaces(self, i: int) -> tuple[Doubles, Doubles]:
        """(A, c): the closed cell of center i is ``A @ x <= c``, with one row for each other center, in order."""
        self._check_fitted()
        k, d = self.cluster_centers_.shape
        walls = [self.bisector(i, j) for j in np.delete(np.arange(k), i).tolist()]
        return np.reshape([wall.normal for wall in walls], (-1, d)), np.array([wall.offset for wall in walls])

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)
