"""The KMeans estimator."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from centroidal.estimators import checks
from centroidal.methods.kmeans import kmeans
from centroidal.methods.lloyd import Assignment
from centroidal.methods.seeding import greedy_plusplus, random_rows
from centroidal.rows.memory import MemoryRows
from centroidal.rows.protocol import Centers, Labels

_SEEDINGS = {"k-means++": greedy_plusplus, "random": random_rows}


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Exact k-means, with the interface of scikit-learn's.

    Every label is the nearest of the returned centers in float64, and a tie goes to the smallest index. One seed gives
    the same bits at any thread count.

    Parameters
    ----------
    n_clusters : int, default=8
    init : "k-means++", "random", array-like of shape (n_clusters, n_features) or callable, default="k-means++"
        Greedy k-means++, rows drawn by weight, the centers themselves, or ``init(X, n_clusters, random_state)``.
    n_init : "auto" or int, default="auto"
        Runs to make; the lowest cost wins. "auto" is 10 for "random" and a callable, else 1.
    max_iter : int, default=300
        The most updates in one run.
    tol : float, default=1e-4
        Stop when an iteration saves less than ``tol * cost / n_clusters``. With 0, run until no center moves.
    verbose : int, default=0
        If not 0, print the cost after each iteration.
    random_state : int, Generator, RandomState or None, default=None
    copy_x : bool, default=True
        Has no effect: X is never changed.
    algorithm : "lloyd" or "elkan", default="lloyd"
        Has no effect: both name the same result, and the engine picks its own strategy.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
        float32 if X was, else float64.
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    inertia_ : float
        The weighted sum of squared distances to the nearest center.
    n_iter_ : int
    converged_ : bool
        False if ``max_iter`` ended the run.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import KMeans
    >>> model = KMeans(2, init=[[0], [1]]).fit([[0], [1], [2], [8], [9], [10]])
    >>> model.cluster_centers_.tolist(), model.labels_.tolist(), model.inertia_
    ([[1.0], [9.0]], [0, 0, 0, 1, 1, 1], 4.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Literal["k-means++", "random"] | ArrayLike | Callable[..., ArrayLike] = "k-means++",
        n_init: Literal["auto"] | int = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: checks.RandomSource = None,
        copy_x: bool = True,
        algorithm: Literal["lloyd", "elkan"] = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        max_iter, tol = checks.as_count(self.max_iter, "max_iter"), checks.as_tolerance(self.tol)
        if self.algorithm not in ("lloyd", "elkan"):
            raise ValueError(f"algorithm must be 'lloyd' or 'elkan', got {self.algorithm!r}.")
        data = checks.as_matrix(X)
        k = checks.as_cluster_count(self.n_clusters, len(data))
        rows = MemoryRows(data, checks.as_weights(sample_weight, len(data)))
        result = kmeans(rows, self._starts(data, rows, k), max_iter, tol, _print_step if self.verbose else None)
        if result.occupied < k:
            warnings.warn(
                f"Number of distinct clusters ({result.occupied}) found smaller than n_clusters ({k}): X has only "
                f"{result.occupied} distinct rows of positive weight.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._match_columns(X, data, reset=True)
        self.cluster_centers_, self.labels_, self.inertia_ = result.centers, result.labels, result.cost
        self.n_iter_, self.converged_ = result.iterations, result.converged
        return self

    def _starts(self, data: NDArray[Any], rows: MemoryRows, k: int) -> Iterator[Centers]:
        init = self.init
        if isinstance(init, str) and init not in _SEEDINGS:
            raise ValueError(f"init must be 'k-means++', 'random', an array or a callable, got {init!r}.")
        restarts = callable(init) or (isinstance(init, str) and init == "random")
        runs = (10 if restarts else 1) if self.n_init == "auto" else checks.as_count(self.n_init, "n_init")
        if runs > 1 and not (callable(init) or isinstance(init, str)):
            message = f"Explicit initial center position passed: performing only one init instead of n_init={runs}."
            warnings.warn(message, RuntimeWarning, stacklevel=4)
            runs = 1
        rng = checks.as_generator(self.random_state)
        for _ in range(runs):
            if isinstance(init, str):
                yield rows.take(_SEEDINGS[init](rows, k, rng))
                continue
            given = init(data, k, random_state=np.random.RandomState(rng.bit_generator)) if callable(init) else init
            centers = checks.as_centers(given, "initial centers", data.shape[1], rows.dtype)
            if len(centers) != k:
                raise ValueError(
                    f"The shape of the initial centers {centers.shape} does not match the number of clusters {k}."
                )
            yield centers

    def _match_columns(self, X: Any, data: NDArray[Any], reset: bool) -> None:
        """Record or check the count and names of the columns. Bare arrays skip scikit-learn's slower general check."""
        if isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = data.shape[1]
            if self.__dict__.get("n_features_in_") == data.shape[1]:
                return
        validate_data(self, X if hasattr(X, "columns") else data, reset=reset, skip_check_array=True)

    def _new_rows(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> MemoryRows:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        data = checks.as_matrix(X)
        self._match_columns(X, data, reset=False)
        if np.shape(self.cluster_centers_)[1:] != data.shape[1:]:  # users do assign to cluster_centers_
            raise ValueError(
                f"X has {data.shape[1]} features, but cluster_centers_ is {np.shape(self.cluster_centers_)}."
            )
        return MemoryRows(data, checks.as_weights(sample_weight, len(data)))

    def predict(self, X: ArrayLike) -> Labels:
        """The index of each row's nearest center, of shape (n_samples,)."""
        return self._new_rows(X).nearest(self.cluster_centers_)

    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        """Fit, and return ``labels_``."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def transform(self, X: ArrayLike) -> NDArray[np.floating[Any]]:
        """The distance from each row to each center, of shape (n_samples, n_clusters)."""
        return self._new_rows(X).distances(self.cluster_centers_)

    def fit_transform(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """Fit, and return ``transform(X)``."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the cost of the centers on X, so that higher is better."""
        rows = self._new_rows(X, sample_weight)
        return -rows.cost_of(self.cluster_centers_, rows.nearest(self.cluster_centers_))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _print_step(step: Assignment) -> None:
    print(f"Iteration {step.updates}, inertia {step.cost}." + " Converged." * step.converged)
