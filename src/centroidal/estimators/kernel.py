"""The KernelKMeans estimator."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centroidal.estimators import checks, kernels
from centroidal.estimators.base import DenseEstimator, TransformingClusterer, warn_of_empty_clusters
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.streaming import by_rows, fitting, summed
from centroidal.methods.kernel import fit
from centroidal.methods.kernel.plan import far_origin, plan
from centroidal.methods.landmarks import landmarks
from centroidal.methods.lloyd import Rules
from centroidal.rows import limits, residuals
from centroidal.rows.products import Expansion, Kernel, by_blocks
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import Blocks, gathered, rowwise
from centroidal.runtime import blas

_KERNELS = ("linear", "polynomial", "rbf", "laplacian", "precomputed")
_MOST_EXACT = 5000


class KernelKMeans(TransformingClusterer, DenseEstimator):
    """k-means in the feature space of a kernel, where its flat walls are curved ones in the rows' own space.

    Parameters
    ----------
    n_clusters : int, default=8
    kernel : "rbf", "laplacian", "polynomial", "linear", "precomputed" or callable, default="rbf"
        As in scikit-learn. A callable takes two rows, or two matrices. With "precomputed", X is the Gram matrix, and
        new rows are their kernel values with the fitted ones.
    gamma : "auto" or float, default="auto"
        For "rbf" and "laplacian", "auto" is the widest kernel that holds together the clusters of `SpectralClustering`,
        from which the run then starts. For "polynomial" it is one over the mean squared norm.
    degree : int, default=3
    coef0 : float, default=1
        The polynomial kernel is ``(gamma * x @ y + coef0) ** degree``.
    landmarks : "auto", int or None, default="auto"
        Keep the centers in the span of so many landmarks, or with None use the whole Gram matrix. "auto" takes
        landmarks above 5,000 rows.
    init : "spectral", "random" or array-like of shape (n_samples,), default="spectral"
        The first labels: from the spectral relaxation, at random, or given.
    max_iter : int, default=300
    tol : float, default=1e-6
        As for `KMeans`.
    random_state : int, Generator, RandomState or None, default=None
    memory_limit : int or str, optional
    checkpoint : path, optional
        As for `KMeans`.

    Attributes
    ----------
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``.
    inertia_ : float
        The weighted sum of squared distances, in feature space, to the nearest center.
    lower_bound_ : float
        No clustering costs less: the trace of the Gram matrix, less its `n_clusters` largest eigenvalues.
    embedding_ : array of shape (n_samples, up to n_clusters)
        The rows' kernel PCA. `embed` gives that of new rows, and of rows that are not in memory.
    gamma_ : float
    n_landmarks_ : int or None
        None if the fit was exact.
    sites_, dual_coef_ : arrays
        Center j is the sum, over the fitted rows or the landmarks i, of ``dual_coef_[i, j]`` times their features.
    n_iter_ : int
    converged_ : bool
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from centroidal import KernelKMeans
    >>> model = KernelKMeans(2, kernel="linear", random_state=0).fit([[0], [1], [2], [8], [9], [10]])
    >>> round(model.inertia_, 9)
    4.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        gamma: Literal["auto"] | float = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        landmarks: Literal["auto"] | int | None = "auto",
        init: Literal["spectral", "random"] | ArrayLike = "spectral",
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: checks.RandomSource = None,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.landmarks = landmarks
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    @property
    def _name(self) -> str:
        if callable(self.kernel):
            return "callable"
        return checks.as_choice(
            "polynomial" if self.kernel == "poly" else self.kernel, "kernel", _KERNELS, " or a callable"
        )

    def _kernel(self, data: NDArray[Any], gamma: float) -> Kernel:
        if callable(self.kernel):
            return kernels.function_kernel(self.kernel, data)
        return Kernel(
            self._name, gamma, checks.as_count(self.degree, "degree"), checks.as_tolerance(self.coef0, "coef0")
        )

    def _landmark_count(self, n: int, k: int) -> int | None:
        count = kernels.as_landmarks(self.landmarks, k)
        if isinstance(count, str):
            count = max(400, 5 * k) if n > _MOST_EXACT else None
        if count is None or count >= n or self._name == "precomputed":
            kernels.check_gram_size(n)
            return None
        kernels.check_gram_size(count, copies=4)
        return count

    def _first_labels(self, n: int, k: int, rng: np.random.Generator) -> Labels | None:
        if isinstance(self.init, str):
            spectral = checks.as_choice(self.init, "init", ("spectral", "random"), " or labels") == "spectral"
            return None if spectral else (rng.permutation(n) % k).astype(np.int32)
        labels = checks.as_shaped(self.init, "init", (n,))
        if not np.isin(labels, np.arange(k)).all():
            raise ValueError(f"init must hold a label from 0 to {k - 1} for each row.")
        return labels.astype(np.int32)

    @fitting
    @blas.serial()
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        rules = Rules(checks.as_count(self.max_iter, "max_iter"), checks.as_tolerance(self.tol))
        given, rng = self._as_data(X), checks.as_generator(self.random_state)
        k, weights = checks.as_cluster_count(self.n_clusters, n := len(given)), checks.as_weights(sample_weight, n)
        count, source = self._landmark_count(n, k), given
        if count is None:
            given, weights = gathered(given, weights, "A fit with no landmarks")
        if self._name == "precomputed":
            checks.check_symmetric(given, "kernel value")
        else:
            limits.checked_spread(given, given[:1])
        origin = far_origin(given) if self._name == "linear" else np.empty(0)
        data = rowwise(origin.__rsub__, given) if len(origin) else given
        asked = self._name, kernels.as_gamma(self.gamma), self._first_labels(n, k, rng)
        sites = None if count is None else landmarks(data, weights, count, rng)
        gamma, starts = plan(data, weights, k, *asked, sites, rng)
        kernel = self._kernel(data, gamma)
        if sites is None:
            found = fit.exact(data, np.ones(n) if weights is None else weights, kernel, k, starts, rules, rng)
        else:
            found = fit.approximate(data, weights, kernel, sites, k, starts, rules, rng)

        self._match_columns(X, given, reset=True)
        self.gamma_, self.sites_, self.dual_coef_ = gamma, found.centers.sites, found.centers.coefficients
        self._origin, self._norms, self._axes, self._offsets = origin, found.norms, found.axes, found.offsets
        self.n_landmarks_ = None if count is None else len(self.sites_)
        self.n_iter_, self.converged_ = found.run.iterations, found.run.converged
        if isinstance(source, Blocks):
            self.labels_, self.inertia_ = self.predict(source), -self.score(source, sample_weight=sample_weight)
            self.__dict__.pop("embedding_", None)
        else:
            self.labels_, squares = self._nearest(data, found.products)
            squares += np.diagonal(data) if self._name == "precomputed" else kernel.diagonal(data)
            self.inertia_, self.embedding_ = residuals.total(squares.clip(0), weights), found.embedding
        self.lower_bound_ = float(np.clip(found.bound, 0, self.inertia_))
        warn_of_empty_clusters(self.labels_, k)
        return self

    def _rows(self, X: ArrayLike) -> NDArray[Any]:
        checks.check_finite(data := self._new_data(X))
        return np.asarray(data - self._origin if len(self._origin) else data)

    def _expansion(self, coefficients: Doubles) -> Expansion:
        return Expansion(self._kernel(self.sites_, self.gamma_), self.sites_, coefficients)

    def _nearest(self, data: NDArray[Any], products: Doubles | None = None) -> tuple[Labels, Doubles]:
        """Each row's label, and its squared distance less its value with itself."""

        def best(products: Doubles) -> Doubles:
            scores = self._norms - 2 * products
            return np.asarray(np.c_[scores.argmin(axis=1), scores.min(axis=1)])

        centers, step = self._expansion(self.dual_coef_), 1 + 2**20 // len(self._norms)
        found = (
            by_blocks(data, step, lambda block: best(centers.products(block))) if products is None else best(products)
        )
        if not np.isfinite(found).all():
            limits.refuse_overflow()
        return found[:, 0].astype(np.int32), found[:, 1].copy()

    def _diagonal(self, data: NDArray[Any], diagonal: ArrayLike | None) -> Doubles:
        if self._name != "precomputed":
            return self._expansion(self.dual_coef_).kernel.diagonal(data)
        if diagonal is None and not (data.shape[0] == data.shape[1] and np.allclose(data, data.T, rtol=1e-6, atol=0)):
            raise ValueError("With kernel='precomputed', new rows need `diagonal`: each one's value with itself.")
        return checks.as_shaped(np.diagonal(data) if diagonal is None else diagonal, "diagonal", (len(data),))

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """The index of each row's nearest center in feature space."""
        return self._nearest(self._rows(X))[0]

    @by_rows
    def transform(self, X: ArrayLike, diagonal: ArrayLike | None = None) -> Doubles:
        """The distance in feature space from each row to each center, of shape (n_samples, n_clusters).

        With "precomputed", new rows need the `diagonal`: each one's kernel value with itself.
        """
        data = self._rows(X)
        squares = (
            self._norms - 2 * self._expansion(self.dual_coef_).products(data) + self._diagonal(data, diagonal)[:, None]
        )
        return np.sqrt(squares.clip(0))

    @summed
    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the cost of the centers on X, so that higher is better."""
        data = self._rows(X)
        squares = self._nearest(data)[1] + self._diagonal(data, None)
        return -residuals.total(squares.clip(0), checks.as_weights(sample_weight, len(data)))

    @by_rows
    def embed(self, X: ArrayLike) -> Doubles:
        """The rows' coordinates on up to `n_clusters` principal axes of the fitted rows' features: kernel PCA."""
        data = self._rows(X)
        return self._expansion(self._axes).products(data) - self._offsets

    @property
    def _n_features_out(self) -> int:
        return int(self.dual_coef_.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
