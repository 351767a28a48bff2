"""The GaussianMixture estimator."""

import itertools
import warnings
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning

from centroidal.estimators import checks
from centroidal.estimators.base import DenseEstimator
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.streaming import by_rows, fitting, summed
from centroidal.methods.covariance import column_spreads
from centroidal.methods.kmeans import default_fit
from centroidal.methods.mahalanobis import tilted_start
from centroidal.methods.mixture import CovarianceType, Mixture, em, has_matrices, maximize, mixture_of, widened
from centroidal.methods.seeding import greedy_plusplus, random_rows, seed
from centroidal.rows.homes import open_moments, open_rows
from centroidal.rows.moments import MomentRows
from centroidal.rows.protocol import Doubles, Labels, Rows
from centroidal.runtime import blas, progress

InitParams = Literal["kmeans", "k-means++", "random", "random_from_data"]


class GaussianMixture(DensityMixin, DenseEstimator):
    """A mixture of Gaussians, fitted by EM, with the interface of scikit-learn's and with weights.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : "full", "tied", "diag" or "spherical", default="full"
        A matrix for each component, one matrix for all, a variance for each component and column, or one for each
        component.
    tol : float, default=1e-3
        Stop when the mean log-likelihood changes by less.
    reg_covar : float, default=1e-6
        This share of each column's spread is added to its variances. Unlike scikit-learn's, it has no unit.
    max_iter : int, default=100
    n_init : int, default=1
        Runs to make; the likeliest wins.
    init_params : "kmeans", "k-means++", "random" or "random_from_data", default="kmeans"
        The first clusters: those of `KMeans`, the cells of its seeds, random labels, or the cells of random rows.
    weights_init, means_init, precisions_init : array-like, optional
        In the shapes of the attributes. With `means_init`, the others default to those of its cells.
    random_state : int, Generator, RandomState or None, default=None
    warm_start : bool, default=False
        Go on from the last fit.
    verbose : int, default=0
        If not 0, print the likelihood every `verbose_interval` iterations.
    verbose_interval : int, default=10
    memory_limit : int or str, optional
    checkpoint : path, optional
        As for `KMeans`.

    Attributes
    ----------
    weights_ : array of shape (n_components,)
    means_ : array of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : array
        Of shape (n_components, n_features, n_features), (n_features, n_features), (n_components, n_features) or
        (n_components,), by `covariance_type`. All are float64.
    converged_ : bool
    n_iter_ : int
    lower_bound_ : float
        The mean log-likelihood before the last update.
    lower_bounds_ : list of float
        The same at each iteration.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import GaussianMixture
    >>> model = GaussianMixture(2, means_init=[[0], [5]]).fit([[0], [1], [2], [20], [30], [40]])
    >>> model.means_.round().tolist(), model.predict([[-9], [3]]).tolist()
    ([[1.0], [30.0]], [1, 0])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: CovarianceType = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: InitParams = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: checks.RandomSource = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    def _given(self, k: int, d: int) -> dict[str, Doubles]:
        """The fields of the first mixture that the user has set."""
        given, kind = {}, self.covariance_type
        if self.weights_init is not None:
            given["weights"] = weights = checks.as_shaped(self.weights_init, "weights_init", (k,))
            if weights.min() < 0 or abs(weights.sum() - 1) > 1e-6:
                raise ValueError(f"weights_init must not be negative, and must sum to 1, got {weights.tolist()}.")
        if self.means_init is not None:
            given["means"] = checks.as_shaped(self.means_init, "means_init", (k, d))
        if self.precisions_init is not None:
            shape = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}[kind]
            precisions = checks.as_shaped(self.precisions_init, "precisions_init", shape)
            if has_matrices(kind):
                factors = checks.as_whiteners(precisions, "precisions_init")
                given["covariances"] = factors @ factors.mT
            elif precisions.min() > 0:
                given["covariances"] = 1 / precisions
            else:
                raise ValueError("precisions_init must be positive.")
        return given

    def _first_clusters(self, rows: Rows, k: int, rng: np.random.Generator) -> tuple[Doubles, Labels]:
        if self.init_params == "kmeans":
            result = default_fit(rows, k, rng)
            return result.centers.astype(np.float64), result.labels
        centers = seed(rows, k, rng, random_rows if self.init_params.startswith("random") else greedy_plusplus)
        shuffled = self.init_params == "random"
        labels = (rng.permutation(rows.shape[0]) % k).astype(np.int32) if shuffled else rows.nearest(centers)
        return centers.astype(np.float64), labels

    def _start(self, data: NDArray[Any], weights: Doubles | None, ridge: Doubles, rng: np.random.Generator) -> Mixture:
        k, kind = self.n_components, self.covariance_type
        given = self._given(k, data.shape[1])
        if len(given) < 3:
            rows, means = open_rows(data, weights), given.get("means")
            means, labels = self._first_clusters(rows, k, rng) if means is None else (means, rows.nearest(means))
            moments = (sums := open_moments(data, weights)).moments(labels, means, has_matrices(kind))
            found = maximize(widened(moments, sums) if "means" in given else moments, kind, ridge)
            if not given and self.init_params == "kmeans" and has_matrices(kind):
                return tilted_start(data, weights, found, ridge, rng)
            given = {"weights": found.weights, "means": found.means, "covariances": found.covariances, **given}
        return mixture_of(kind, **given)

    def _run(
        self, rows: MomentRows, start: Mixture, ridge: Doubles, previous: float
    ) -> tuple[list[float], Mixture, bool]:
        likelihoods, mixture = [], start
        for likelihood, mixture in itertools.islice(em(rows, start, ridge), self.max_iter):
            likelihoods.append(likelihood)
            progress.report("refining", len(likelihoods), self.max_iter)
            if self.verbose and len(likelihoods) % self.verbose_interval == 0:
                print(f"Iteration {len(likelihoods)}, mean log-likelihood {likelihood}.")
            if abs(likelihood - previous) < self.tol:
                return likelihoods, mixture, True
            previous = likelihood
        return likelihoods, mixture, False

    @fitting
    @blas.serial()
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        checks.as_choice(self.covariance_type, "covariance_type", get_args(CovarianceType))
        checks.as_choice(self.init_params, "init_params", get_args(InitParams))
        checks.as_tolerance(self.tol)
        checks.as_count(self.max_iter or 1, "max_iter")
        checks.as_count(self.verbose_interval, "verbose_interval")
        data, runs, rng = (
            self._as_data(X),
            checks.as_count(self.n_init, "n_init"),
            checks.as_generator(self.random_state),
        )
        (n, d), warm = data.shape, self.warm_start and hasattr(self, "converged_")
        k, weights = (
            checks.as_cluster_count(self.n_components, n, name="n_components"),
            checks.as_weights(sample_weight, n),
        )
        if has_matrices(self.covariance_type):
            checks.check_memory(
                100 * k * d * d, f"{k} covariance matrices of {d:,} columns", "Use covariance_type='diag'."
            )
        if warm:
            self._match_columns(X, data, reset=False)
        rows, ridge = (
            open_moments(data, weights),
            checks.as_tolerance(self.reg_covar, "reg_covar") * column_spreads(data, weights, k),
        )
        try:
            starts = [self._mixture()] if warm else (self._start(data, weights, ridge, rng) for _ in range(runs))
            results = (self._run(rows, start, ridge, self.lower_bound_ if warm else -np.inf) for start in starts)
            likelihoods, mixture, converged = max(results, key=lambda result: result[0][-1:])
        except np.linalg.LinAlgError as error:
            raise ValueError(
                "A component has collapsed onto too few rows: raise reg_covar, or lower n_components."
            ) from error
        if self.max_iter and not converged:
            warnings.warn("EM did not converge: raise max_iter or tol.", ConvergenceWarning, stacklevel=4)
        self._match_columns(X, data, reset=True)
        self.weights_, self.means_, self.covariances_ = mixture.weights, mixture.means, mixture.covariances
        self.precisions_cholesky_ = factors = mixture.factors
        self.precisions_ = factors @ factors.mT if has_matrices(mixture.kind) else factors**2
        self.converged_, self.n_iter_, self.lower_bounds_ = converged, len(likelihoods), likelihoods
        self.lower_bound_: float = likelihoods[-1] if likelihoods else -np.inf
        return self

    def _mixture(self) -> Mixture:
        arrays = (self.weights_, self.means_, self.covariances_, self.precisions_cholesky_)
        return Mixture(self.covariance_type, *(np.asarray(array, np.float64) for array in arrays))

    def _score(self, X: ArrayLike, with_odds: bool = False) -> tuple[Labels, Doubles, Doubles]:
        data, g = self._new_data(X), self._mixture().gaussians
        k, d = len(g.weights), data.shape[1]
        if g.means.shape != (k, d) or g.factors.shape not in ((k, d), (k, d, d), (1, d, d)):  # users do assign to them
            raise ValueError(f"means_ and precisions_cholesky_ do not fit {k} components and {d} features.")
        return MomentRows(data).score(g, with_odds)

    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        """Fit, and return ``predict(X)``."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """Each row's likeliest component."""
        return self._score(X)[0]

    @by_rows
    def predict_proba(self, X: ArrayLike) -> Doubles:
        """The probability of each component for each row, of shape (n_samples, n_components)."""
        return self._score(X, with_odds=True)[2]

    @by_rows
    def score_samples(self, X: ArrayLike) -> Doubles:
        """The log of the density at each row."""
        return self._score(X)[1]

    @summed
    def _totals(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> tuple[float, float]:
        logs = self.score_samples(X)
        weights = checks.as_weights(sample_weight, len(logs))
        return (logs.sum(), len(logs)) if weights is None else ((logs * weights).sum(), weights.sum())

    def _evidence(self, X: ArrayLike, sample_weight: ArrayLike | None) -> tuple[float, float]:
        """The mean log-likelihood, and the count of rows that it stands for."""
        total, count = self._totals(X, sample_weight=sample_weight)
        return float(total / count), float(count)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean log-likelihood."""
        return self._evidence(X, sample_weight)[0]

    def _parameter_count(self) -> int:
        k, d = self.means_.shape
        pairs = d * (d + 1) // 2
        return int(
            {"full": k * pairs, "tied": pairs, "diag": k * d, "spherical": k}[self.covariance_type] + k * d + k - 1
        )

    def bic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The Bayesian information criterion. Lower is better."""
        mean, count = self._evidence(X, sample_weight)
        return float(self._parameter_count() * np.log(count) - 2 * mean * count)

    def aic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Akaike's information criterion. Lower is better."""
        mean, count = self._evidence(X, sample_weight)
        return 2 * self._parameter_count() - 2 * mean * count

    def sample(self, n_samples: int = 1) -> tuple[Doubles, Labels]:
        """Random rows from the mixture, and their components, in order of component."""
        self._check_fitted()
        g, rng = self._mixture().gaussians, checks.as_generator(self.random_state)
        counts = rng.multinomial(checks.as_count(n_samples, "n_samples"), g.weights / g.weights.sum())
        noises = (rng.standard_normal((count, g.means.shape[1])) for count in counts)
        rows = [
            mean + (noise / factor if factor.ndim == 1 else np.linalg.solve(factor.T, noise.T).T)
            for mean, noise, factor in zip(g.means, noises, itertools.cycle(g.factors))
        ]
        return np.concatenate(rows), np.repeat(np.arange(len(counts), dtype=np.int32), counts)
