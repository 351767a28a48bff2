"""How k-means is fitted."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.bare.centers import BareCenters, Init
from centroidal.estimators.metrics import MetricName, metric_named
from centroidal.estimators.sources import FileName, MemoryLimit
from centroidal.estimators.streaming import fitting
from centroidal.methods.draft import two_level
from centroidal.methods.kmeans import Effort, kmeans
from centroidal.methods.line import optimal_centers
from centroidal.methods.lloyd import Assignment, Rules
from centroidal.rows.protocol import Centers, Rows


class BareKMeans(BareCenters):
    """`KMeans` documents its parameters."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MetricName = "euclidean",
        effort: Effort = "auto",
        fixed_centers: ArrayLike | None = None,
        init: Init = "k-means++",
        n_init: Literal["auto"] | int = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: checks.RandomSource = None,
        copy_x: bool = True,
        algorithm: Literal["lloyd", "elkan"] = "lloyd",
        device: str | None = None,
        memory_limit: MemoryLimit = None,
        checkpoint: FileName | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.effort = effort
        self.fixed_centers = fixed_centers
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.device = device
        self.memory_limit = memory_limit
        self.checkpoint = checkpoint

    @fitting
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). A weight counts as that many copies of its row; y is ignored."""
        max_iter, tol = checks.as_count(self.max_iter, "max_iter"), checks.as_tolerance(self.tol)
        checks.as_choice(self.algorithm, "algorithm", ("lloyd", "elkan"))
        checks.as_choice(self.effort, "effort", get_args(Effort))
        data, metric, runs = checks.as_data(X), metric_named(self.metric), self._runs(auto=10)
        (n, d), dtype = data.shape, metric.center_type(data)
        rows = metric.rows(data, checks.as_weights(sample_weight, n))
        given, fixed = np.empty((0, d), dtype), np.empty((0, rows.shape[1]), rows.dtype)
        if self.fixed_centers is not None and np.shape(self.fixed_centers)[:1] != (0,):
            given = checks.as_centers(self.fixed_centers, "fixed_centers", d, dtype)
            fixed = metric.embed(given, "fixed_centers")
        k, rng = checks.as_cluster_count(self.n_clusters, n, len(fixed)), checks.as_generator(self.random_state)

        rules = Rules(max_iter, tol, len(fixed), metric.spherical)
        starts, effort = self._shortcut(rows, k, fixed, rules, rng)
        starts = starts or self._starts(data, rows, k, fixed, runs, rng)
        result = kmeans(rows, starts, rules, effort, rng, _print_step if self.verbose else None)
        if result.occupied < k:
            from sklearn.exceptions import ConvergenceWarning

            warnings.warn(
                f"Number of distinct clusters ({result.occupied}) found smaller than n_clusters ({k}): X has only "
                f"{result.occupied - len(fixed)} distinct rows of positive weight that need a center.",
                ConvergenceWarning,
                stacklevel=3,
            )
        centers, labels, cost = result.centers, result.labels, result.cost
        if metric.spherical:  # the labels and the cost have to be those of the centers as they are returned
            centers = np.concatenate([given, metric.publish(centers[len(given) :]).astype(dtype)])
            sites = metric.embed(centers)
            rows.assign(sites)
            labels = rows.labels()
            cost = metric.cost(rows, sites, labels)
        self._match_columns(X, data, reset=True)
        self.cluster_centers_, self.labels_, self.inertia_ = centers, labels, cost
        self.n_iter_, self.converged_ = result.iterations, result.converged
        return self

    def _shortcut(
        self, rows: Rows, k: int, fixed: Centers, rules: Rules, rng: np.random.Generator
    ) -> tuple[Iterable[Centers] | None, Effort]:
        """A start that takes the place of `init`, if the effort has one, and the effort that is still to be made."""
        named = isinstance(self.init, str)
        if self.effort == "plain" or (self.effort == "auto" and not (named or callable(self.init))):
            return None, "plain"
        if self.effort == "draft":
            return [two_level(rows, k, fixed, rules.spherical, rng)] if named else None, "draft"
        on_a_line = rows.shape[1] == 1 and not (rules.fixed or rules.spherical) and (named or self.effort == "best")
        optimum = optimal_centers(rows, k) if on_a_line else None
        return (None, self.effort) if optimum is None else ([optimum], "plain")


def _print_step(step: Assignment) -> None:
    print(f"Iteration {step.updates}, inertia {step.cost}." + " Converged." * step.converged)
