"""An estimator that ends with a set of centers, as scikit-learn sees it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centroidal.estimators.bare.centers import BareCenters
from centroidal.estimators.base import TransformingClusterer
from centroidal.estimators.streaming import by_rows


class CenterModel(BareCenters, TransformingClusterer):
    @by_rows
    def transform(self, X: ArrayLike) -> NDArray[np.floating[Any]]:
        """The distance from each row to each center, of shape (n_samples, n_clusters)."""
        metric, rows, sites = self._new_rows(X)
        return metric.distances(rows.distances(sites))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
