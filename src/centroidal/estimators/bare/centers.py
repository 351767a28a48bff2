"""What every estimator that ends with a set of centers can do."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.estimators.bare.columns import ColumnChecker
from centroidal.estimators.metrics import Euclidean, MetricName, metric_named
from centroidal.estimators.partition import Partition
from centroidal.estimators.streaming import by_rows, summed
from centroidal.methods.seeding import SEEDINGS, seed
from centroidal.rows.protocol import Centers, Doubles, Labels, Rows
from centroidal.rows.spread.blocks import gathered
from centroidal.runtime.device import OnDevice, to_host

Init = str | ArrayLike | Callable[..., ArrayLike]


class BareCenters(ColumnChecker):
    """A subclass's `fit` sets `cluster_centers_` and `labels_`."""

    metric: MetricName
    init: Init
    n_init: Any
    cluster_centers_: Centers
    labels_: Labels

    def _runs(self, auto: int) -> int:
        """Check `init` and `n_init`. Random rows and a callable get `auto` runs by default."""
        init = self.init
        if isinstance(init, str):
            checks.as_choice(init, "init", SEEDINGS, ", an array or a callable")
        restarts = callable(init) or (isinstance(init, str) and init == "random")
        runs = (auto if restarts else 1) if self.n_init == "auto" else checks.as_count(self.n_init, "n_init")
        if runs > 1 and not (callable(init) or isinstance(init, str)):
            message = f"Explicit initial center position passed: performing only one init instead of n_init={runs}."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
            return 1
        return runs

    def _starts(
        self, data: Any, rows: Rows, k: int, fixed: Centers, runs: int, rng: np.random.Generator
    ) -> Iterator[Centers]:
        """Embedded centers for each run. An array or a callable may leave out the fixed ones."""
        init, metric = self.init, metric_named(self.metric)
        for _ in range(runs):
            if isinstance(init, str):
                yield seed(rows, k, rng, SEEDINGS[init], fixed)
                continue
            free = k - len(fixed)
            given: Any = init
            if callable(init):
                whole = (
                    data.give(data.tensor) if isinstance(data, OnDevice) else gathered(data, None, "A callable init")[0]
                )
                given = init(whole, free, random_state=np.random.RandomState(rng.bit_generator))
            centers = checks.as_centers(given, "initial centers", data.shape[1], rows.dtype)
            if len(centers) not in (k, free):
                raise ValueError(
                    f"The shape of the initial centers {centers.shape} does not match the number of clusters {k}."
                )
            centers = metric.embed(centers, "initial centers")
            yield np.concatenate([fixed, centers[len(centers) - free :]]) if len(fixed) else centers

    def _new_rows(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> tuple[Euclidean, Rows, Centers]:
        """The metric, and the rows and the centers in its embedding."""
        data, metric = self._new_data(X), metric_named(self.metric)
        centers = np.asarray(to_host(self.cluster_centers_))
        if centers.shape[1:] != data.shape[1:]:  # users do assign to cluster_centers_
            raise ValueError(f"X has {data.shape[1]} features, but cluster_centers_ is {centers.shape}.")
        return metric, metric.rows(data, checks.as_weights(sample_weight, data.shape[0])), metric.embed(centers)

    @by_rows
    def predict(self, X: ArrayLike) -> Labels:
        """The index of each row's nearest center, of shape (n_samples,)."""
        _, rows, sites = self._new_rows(X)
        return rows.nearest(sites)

    @summed
    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the cost of the centers on X, so that higher is better."""
        metric, rows, sites = self._new_rows(X, sample_weight)
        return -metric.cost(rows, sites, rows.nearest(sites))

    @property
    def partition_(self) -> Partition:
        """The cells of the centers. Under another metric than "euclidean", those of the centers as unit vectors."""
        self._check_fitted()
        return Partition(metric_named(self.metric).embed(np.asarray(to_host(self.cluster_centers_))))

    @by_rows
    def decision_function(self, X: ArrayLike) -> Doubles:
        """Linear scores of shape (n_samples, n_clusters), as in `Partition.scores`. The highest is the label's."""
        return self.partition_.scores(self._points(X))

    @by_rows
    def margin(self, X: ArrayLike) -> Doubles:
        """Each row's distance to the nearest wall of its cell, in the units of `transform`."""
        return metric_named(self.metric).from_walls(self.partition_.margin(self._points(X)))

    def _points(self, X: ArrayLike) -> Any:
        """The rows in the space of `partition_`."""
        data = self._new_data(X)
        return metric_named(self.metric).points(data[:] if isinstance(data, OnDevice) else data)
