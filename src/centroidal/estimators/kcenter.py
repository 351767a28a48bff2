"""The KCenter estimator."""

import warnings
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from centroidal.estimators import checks
from centroidal.estimators.base import TransformingClusterer
from centroidal.estimators.metrics import MetricName, metric_named
from centroidal.estimators.opening import opened
from centroidal.estimators.partition import Partition
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.spaces import Metric, Precomputed, Space, space_of
from centroidal.estimators.streaming import by_rows, fitting
from centroidal.methods.kcenter.answer import Answer, answer_for
from centroidal.methods.kcenter.problem import Problem
from centroidal.methods.kcenter.solve import Effort
from centroidal.methods.kcenter.streamed import solve_streamed
from centroidal.methods.seeding import fill_up
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels, Points, is_streamed

_ROUNDING = 1e-11  # a bound that is this close to the radius meets it


class KCenter(TransformingClusterer):
    """Centers that make the largest distance small, with a proof of how much smaller it could be.

    Parameters
    ----------
    n_clusters : int, default=8
        Ignored if `radius` is given.
    metric : str or callable, default="euclidean"
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine" (as the chord between unit vectors,
        ``sqrt(2 - 2 cos)``), "great_circle" (latitude and longitude in degrees, distances in km), "hamming" (the share
        of columns that differ), "precomputed" (X is a matrix of distances), or ``metric(row, row)``.
    p : float, default=2
        The power of "minkowski".
    effort : "plain", "auto" or "best", default="auto"
        Farthest-first from the first row; a local search within a work budget; or a long search and, where it is in
        reach, a proof of optimality.
    radius : float, optional
        Find the fewest centers that cover within this distance.
    fixed_centers : array-like of shape (n_fixed, n_features), optional
        Centers that exist already; with "precomputed", their row indices. They come first, and count toward
        `n_clusters`.
    outliers : float, default=0.0
        The share of the weight that may stay uncovered.
    centers : "data" or "anywhere", default="data"
        Whether new centers have to be rows. "anywhere" is for "euclidean", "cosine" and "great_circle".
    random_state : int, Generator, RandomState or None, default=None
    memory_limit : int or str, optional
    checkpoint : path, optional
        As for `KMeans`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters_, n_features)
        With "precomputed", the centers' rows of the matrix.
    center_indices_ : int64 array of shape (n_clusters_,)
        The centers' rows in X, or -1 for one that was given by its coordinates or placed anywhere.
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    radius_ : float
        The largest distance from a covered row to its center.
    witness_ : int
        The first row at that distance.
    lower_bound_ : float
        No choice of as many centers, under the same rules, has a smaller radius.
    optimal_ : bool
        Whether it is proven that no radius is smaller or, if `radius` was given, that no fewer centers reach it.
    n_clusters_ : int
    n_clusters_lower_bound_ : int
        Only if `radius` was given: no fewer centers reach it.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import KCenter
    >>> model = KCenter(2, random_state=0).fit([[0], [1], [2], [8], [9], [10]])
    >>> model.center_indices_.tolist(), model.radius_, model.optimal_
    ([1, 4], 1.0, True)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "euclidean",
        p: float = 2,
        effort: Effort = "auto",
        radius: float | None = None,
        fixed_centers: ArrayLike | None = None,
        outliers: float = 0.0,
        centers: Literal["data", "anywhere"] = "data",
        random_state: checks.RandomSource = None,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.p = p
        self.effort = effort
        self.radius = radius
        self.fixed_centers = fixed_centers
        self.outliers = outliers
        self.centers = centers
        self.random_state = random_state
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    def _spare(self, mass: float) -> float:
        """The weight that may stay uncovered."""
        if checks.as_tolerance(self.outliers, "outliers") >= 1:
            raise ValueError(f"outliers is a share of the weight, below 1, such as 0.01. It is {self.outliers}.")
        return min(self.outliers * mass * (1 + 1e-12), mass * (1 - 1e-12))

    def _problem(
        self, space: Space, points: Points, weights: Doubles | None, fixed: Centers
    ) -> tuple[Problem, Indices]:
        """The problem on the rows in memory that have weight, and those rows."""
        weights = np.ones(points.shape[0]) if weights is None else weights
        rows, spare = np.flatnonzero(weights), self._spare(weights.sum())
        spare *= spare >= weights[rows].min()
        problem = Problem(points, weights, spare, fixed, self.centers == "anywhere", space.spherical, space.triangular)
        return (problem if len(rows) == problem.n else problem.part(rows, weights[rows])), rows

    def _solve(self, space: Space, points: Points, weights: Doubles | None, fixed: Centers) -> tuple[Answer, int]:
        """Also returns the count of centers that there are to be."""
        rng, n = checks.as_generator(self.random_state), points.shape[0]
        square = None if self.radius is None else space.square(checks.as_tolerance(self.radius, "radius"))
        k = checks.as_cluster_count(self.n_clusters, n, len(fixed)) - len(fixed) if square is None else n
        if is_streamed(points):
            anywhere, spare = self.centers == "anywhere", self._spare(points.mass)
            rules = Problem(points, np.empty(0), spare, fixed, anywhere, space.spherical, space.triangular)
            answer = solve_streamed(rules, points, k, square, self.effort, rng)
        else:
            answer = answer_for(*self._problem(space, points, weights, fixed), k, square, self.effort, rng)
        return answer, len(fixed) + (k if square is None else len(answer.indices))

    def _reach(self, space: Space, points: Points, weights: Doubles | None) -> tuple[float, int, Any]:
        """The fitted centers' squared radius and its witness; for rows in memory, their labels and squares too."""
        sites = self._sites(space, points)
        if is_streamed(points):
            ceiling = points.quantile(sites, spare) if (spare := self._spare(points.mass)) else np.inf
            rows, squares = points.extremes(sites, 1, ceiling)
            return float(squares[0]), int(rows[0]), None
        (problem, rows), (labels, squares) = self._problem(space, points, weights, sites), self._measure(space, points)
        square = problem.radius(squares[rows])
        return square, int(rows[(squares[rows] == square).argmax()]), (labels, squares)

    @fitting
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cover the rows of X. Weights count toward `outliers`, and a row of weight 0 is left out; y is ignored."""
        checks.as_choice(self.effort, "effort", get_args(Effort))
        data, space = checks.as_data(X), space_of(self.metric, self.p)
        weights = checks.as_weights(sample_weight, data.shape[0])
        anywhere = checks.as_choice(self.centers, "centers", ("data", "anywhere")) == "anywhere"
        if anywhere and (hasattr(data, "tocsr") or not space.movable):
            raise ValueError("centers='anywhere' needs a dense X, and metric='euclidean', 'cosine' or 'great_circle'.")
        space.check(data)
        points, given = space.points(data, weights), space.as_centers(self.fixed_centers, "fixed_centers", data)
        if weights is not None:
            checks.check_finite(data)  # before the rows are numbered anew
        answer, k = self._solve(space, points, weights, space.embed(given, points, "fixed_centers"))
        indices, fixed = answer.indices, len(given)
        if len(indices) < k - fixed:
            message = f"Number of distinct clusters ({fixed + len(indices)}) found smaller than n_clusters ({k})."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
            indices = fill_up(indices, k - fixed, None if is_streamed(points) else weights)
        centers = space.pick(data, indices.clip(0))
        if (moved := np.flatnonzero(indices < 0)).size:
            centers[moved] = space.publish(answer.centers[moved])
        self._match_columns(X, data, reset=True)
        self.cluster_centers_, self.center_indices_ = (
            np.concatenate([given, centers]),
            np.r_[np.full(fixed, -1), indices],
        )
        if isinstance(space, Precomputed):
            self.center_indices_ = self.cluster_centers_[:, 0]
            self.cluster_centers_ = data[self.center_indices_]

        # Everything reported is measured from the centers as they are returned.
        square, self.witness_, measured = self._reach(space, points, weights)
        self.radius_, self.n_clusters_ = float(space.distances(square)), k
        self.labels_ = self._excuse(space, *measured) if measured else self.predict(data)
        halved = space.distances(answer.apart) / 2 * space.triangular
        bound = float(max(space.distances(answer.bound), halved))
        self.optimal_ = bound >= self.radius_ * (1 - _ROUNDING)
        self.lower_bound_ = self.radius_ if self.optimal_ else bound
        self.__dict__.pop("n_clusters_lower_bound_", None)
        if self.radius is not None:
            self.n_clusters_lower_bound_, self.optimal_ = fixed + answer.needed, fixed + answer.needed >= k
        return self

    def _sites(self, space: Space, points: Points) -> Any:
        if isinstance(space, Precomputed):
            return self.center_indices_[:, None]
        return space.embed(np.asarray(self.cluster_centers_), points)

    def _measure(self, space: Space, points: Points) -> tuple[Labels, Doubles]:
        sites = self._sites(space, points)
        labels = points.nearest(sites)
        return labels, points.squared_distances(sites, labels)

    def _excuse(self, space: Space, labels: Labels, squares: Doubles) -> Labels:
        reach = max(self.radius_, self.radius or 0)
        return np.where(space.distances(squares) > reach, np.int32(-1), labels) if self.outliers else labels

    def _new_points(self, X: ArrayLike) -> tuple[Space, Points]:
        data, space = self._new_data(X), space_of(self.metric, self.p)
        return space, space.points(data)

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """Each row's nearest center; with `outliers`, -1 beyond the radius.

        With "precomputed", X holds the distances to the rows that were clustered.
        """
        space, points = self._new_points(X)
        if self.outliers:
            return self._excuse(space, *self._measure(space, points))
        return points.nearest(self._sites(space, points))

    @by_rows
    def transform(self, X: ArrayLike) -> Doubles:
        """The distance from each row to each center, of shape (n_samples, n_clusters_)."""
        space, points = self._new_points(X)
        squares = points.all_squares(self._sites(space, points))
        if not squares.max() < np.inf:
            checks.check_finite(checks.as_data(X))
        return space.distances(squares)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the radius of the centers on X, so that higher is better."""
        with opened(X, sample_weight, self.memory_limit, names=vars(self).get("feature_names_in_")) as (given, weights):
            data, space = self._new_data(given), space_of(self.metric, self.p)
            weights = checks.as_weights(weights, data.shape[0])
            return -float(space.distances(self._reach(space, space.points(data, weights), weights)[0]))

    @property
    def partition_(self) -> Partition:
        """The cells of the centers, as for `KMeans`. Only its metrics have flat walls."""
        self._check_fitted()
        if self.metric not in get_args(MetricName):
            raise AttributeError(f"There is no partition_ under metric={self.metric!r}: its walls are not flat.")
        return Partition(metric_named(str(self.metric)).embed(np.asarray(self.cluster_centers_)))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.metric in ("euclidean", "cosine") and self.centers == "data"
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
