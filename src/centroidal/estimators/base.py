"""What all estimators share: scikit-learn's conventions."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from centroidal.estimators import checks
from centroidal.estimators.bare.columns import ColumnChecker
from centroidal.rows.protocol import Labels
from centroidal.rows.spread.blocks import count_labels


class Estimator(ColumnChecker, BaseEstimator):
    pass


class DenseEstimator(Estimator):
    def _as_data(self, X: Any) -> Any:
        if hasattr(X, "tocsr"):
            raise TypeError(
                f"{type(self).__name__} takes dense rows, not a sparse matrix. Pass X.toarray(), or reduce its columns "
                "first, as with TruncatedSVD."
            )
        return checks.as_matrix(X)


class Clusterer(ClusterMixin, Estimator):
    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Labels:
        """Fit, and return the labels."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if hasattr(self, "labels_") else self.predict(X)


class TransformingClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    def fit_transform(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """Fit, and return ``transform(X)``."""
        return self.fit(X, sample_weight=sample_weight).transform(X)


def warn_of_empty_clusters(labels: Labels, k: int) -> None:
    if (found := np.count_nonzero(count_labels(labels, k))) < k:
        message = (
            f"Number of distinct clusters ({found}) found smaller than n_clusters ({k}): X has too few distinct rows."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
