"""The SpectralClustering estimator."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from centroidal.estimators import checks, kernels
from centroidal.estimators.base import Clusterer, DenseEstimator, warn_of_empty_clusters
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.streaming import by_rows, fitting
from centroidal.methods.landmarks import Sites, distinct_rows, landmarks
from centroidal.methods.spectral import auto, cuts, graphs
from centroidal.rows.homes import open_rows
from centroidal.rows.products import Kernel
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import Blocks, gathered, look_up
from centroidal.runtime import blas

_AFFINITIES = ("auto", "nearest_neighbors", "rbf", "laplacian", "precomputed")


def _as_graph(data: Any, weights: Doubles | None) -> graphs.Graph:
    """A copy with no diagonal, as in scikit-learn."""
    checks.check_not_negative(data, "affinity")
    checks.check_symmetric(data, "affinity")
    scaling = scipy.sparse.diags_array(np.ones(data.shape[0]) if weights is None else weights / weights.max())
    graph = scaling @ (data if isinstance(data, np.ndarray) else scipy.sparse.csr_array(data)) @ scaling
    return (graph + graph.T) / 2 - scipy.sparse.diags_array(graph.diagonal())


class SpectralClustering(Clusterer, DenseEstimator):
    """Clusters of any shape, found as the well-connected parts of a graph of neighbors.

    Parameters
    ----------
    n_clusters : int, default=8
    affinity : "auto", "nearest_neighbors", "rbf", "laplacian", "precomputed" or callable, default="auto"
        "auto" scales each row's affinities by its own neighborhood; with `gamma` it means "rbf", and with `n_neighbors`
        "nearest_neighbors". The others are scikit-learn's. With "precomputed", X holds affinities, and may be sparse.
    gamma : float, optional
        For "rbf" and "laplacian". By default it comes from the spacing of the rows.
    n_neighbors : int, optional
        For "nearest_neighbors", where the default is 10.
    landmarks : "auto", int or None, default="auto"
        Build the graph on so many weighted landmarks, or with None on all rows. "auto" takes landmarks above 5,000
        rows, except for "nearest_neighbors".
    random_state : int, Generator, RandomState or None, default=None
    assign_labels : "kmeans", default="kmeans"
    eigen_solver, eigen_tol, n_init, n_jobs, verbose
        Have no effect. They are scikit-learn's, for a solver and restarts whose place our own take.
    memory_limit : int or str, optional
    checkpoint : path, optional
        As for `KMeans`.

    Attributes
    ----------
    labels_ : int32 array of shape (n_samples,)
        Equal to ``predict(X)``, except with "precomputed".
    embedding_ : array of shape (n_samples, n_clusters)
        The rows of the eigenvectors, scaled to length 1, that k-means has clustered.
    eigenvalues_ : array
        The lowest of the normalized Laplacian, up to three more than `n_clusters`.
    eigengaps_ : array
        Their differences. A wide ``eigengaps_[k - 1]`` speaks for k clusters.
    n_landmarks_ : int or None
        None if the graph held all rows.
    sites_, site_labels_, site_embedding_ : arrays
        The graph's nodes, which are landmarks or the distinct rows, with their labels and their embedding.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from centroidal import SpectralClustering
    >>> X, inner = make_circles(500, noise=0.05, factor=0.4, random_state=0)
    >>> model = SpectralClustering(2, random_state=0).fit(X)
    >>> bool(((model.labels_ == model.predict([[0, 0.4]])) == inner).all())
    True
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        affinity: str | Callable[[Any, Any], Any] = "auto",
        gamma: float | None = None,
        n_neighbors: int | None = None,
        landmarks: Literal["auto"] | int | None = "auto",
        random_state: checks.RandomSource = None,
        assign_labels: Literal["kmeans"] = "kmeans",
        eigen_solver: str | None = None,
        eigen_tol: float | str = "auto",
        n_init: int = 10,
        n_jobs: int | None = None,
        verbose: bool = False,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.landmarks = landmarks
        self.random_state = random_state
        self.assign_labels = assign_labels
        self.eigen_solver = eigen_solver
        self.eigen_tol = eigen_tol
        self.n_init = n_init
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    def _as_data(self, X: Any) -> Any:
        return checks.as_data(X) if self.affinity == "precomputed" else super()._as_data(X)

    def _kind(self) -> str:
        if callable(self.affinity):
            return "callable"
        if checks.as_choice(self.affinity, "affinity", _AFFINITIES, " or a callable") != "auto":
            return self.affinity
        if self.gamma is not None and self.n_neighbors is not None:
            raise ValueError("gamma is for affinity='rbf' and n_neighbors for 'nearest_neighbors': name one of them.")
        return "rbf" if self.gamma is not None else "auto" if self.n_neighbors is None else "nearest_neighbors"

    def _sites(self, data: NDArray[Any], weights: Doubles | None, k: int, rng: np.random.Generator) -> Sites:
        count, kind, n = kernels.as_landmarks(self.landmarks, k), self._kind(), len(data)
        if isinstance(count, int) and count < n:
            return landmarks(data, weights, count, rng)
        if count == "auto" and kind != "nearest_neighbors":
            return auto.choose_sites(data, weights, k, rng)
        if kind not in ("auto", "nearest_neighbors"):
            kernels.check_gram_size(n, copies=3)
        return distinct_rows(data, weights)

    def _graphs(self, data: NDArray[Any], weights: Doubles | None, sites: Sites, k: int) -> Iterator[graphs.Graph]:
        kind, gamma = self._kind(), kernels.as_gamma(self.gamma)
        if kind == "auto":
            yield from graphs.local_graphs(data, weights, sites, k)
        elif kind == "nearest_neighbors":
            yield graphs.neighbor_graph(
                sites, checks.as_count(10 if self.n_neighbors is None else self.n_neighbors, "n_neighbors")
            )
        elif callable(self.affinity):
            graph = graphs.kernel_graph(sites, kernels.function_kernel(self.affinity, sites.points))
            checks.check_not_negative(graph, "affinity")
            yield graph
        else:
            gamma = gamma or graphs.usual_spacing(sites) ** (-2 if kind == "rbf" else -1)
            yield graphs.kernel_graph(sites, Kernel(kind, gamma))

    @fitting
    @blas.serial()
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        checks.as_choice(self.assign_labels, "assign_labels", ["kmeans"])
        data, rng = self._as_data(X), checks.as_generator(self.random_state)
        n = data.shape[0]
        k, weights = checks.as_cluster_count(self.n_clusters, n), checks.as_weights(sample_weight, n)
        if self._kind() == "precomputed":
            graph, weights = gathered(data, weights, "A precomputed affinity")
            masses = np.ones(n) if weights is None else weights
            found = cuts.cut_given(_as_graph(graph, weights), masses, k, rng)
            sites = Sites(np.empty((n, 0)), masses, np.arange(n, dtype=np.int32), np.ones(n, np.int64))
        elif self._kind() == self.landmarks == "auto":
            sites, found = auto.cluster(data, weights, k, rng)
        else:
            sites = self._sites(data, weights, k, rng)
            found = cuts.clearest_cut(self._graphs(data, weights, sites, k), sites, k, rng)
        if not found.converged:
            message = "The eigenvectors did not converge: the graph has many cuts that are almost equally good."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self._match_columns(X, data, reset=True)
        self.sites_, self.site_labels_, self.site_embedding_ = sites.points, found.labels, found.embedding
        self._owners = (
            open_rows(data).nearest(self.sites_) if isinstance(data, Blocks) and self.sites_.size else sites.owners
        )
        self.labels_ = look_up(found.labels, self._owners)
        self.eigenvalues_, self.eigengaps_ = found.values, np.diff(found.values)
        self.n_landmarks_ = len(sites.points) if sites.are_landmarks else None
        warn_of_empty_clusters(found.labels, k)
        return self

    @property
    def embedding_(self) -> Doubles:
        self._check_fitted()
        if not isinstance(owners := self._owners, np.ndarray):  # a Dask array
            return owners.map_blocks(
                self.site_embedding_.__getitem__,
                new_axis=1,
                chunks=(*owners.chunks, self.site_embedding_.shape[1:]),
                dtype=float,
            )
        return self.site_embedding_[owners]

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """The label of each row's nearest site.

        With "precomputed", X holds affinities to the fitted rows, and a row joins the cluster with the largest sum.
        """
        data = self._new_data(X)
        if self.affinity != "precomputed":
            return self.site_labels_[open_rows(data).nearest(self.sites_)]
        checks.check_not_negative(data, "affinity")
        return np.asarray((data @ np.eye(self.site_labels_.max() + 1)[self.site_labels_]).argmax(axis=1), np.int32)

    def __sklearn_tags__(self) -> Any:
        tags, given = super().__sklearn_tags__(), self.affinity == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.sparse = tags.input_tags.positive_only = given
        return tags
