"""What all estimators share: scikit-learn's conventions for columns, and for fitting and using in one call."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from centroidal.estimators import checks
from centroidal.rows.protocol import Labels


class Estimator(BaseEstimator):
    def _as_data(self, X: Any) -> Any:
        return checks.as_data(X)

    def _match_columns(self, X: Any, data: Any, reset: bool) -> None:
        """Record or check the count and names of the columns. Bare arrays skip scikit-learn's slower general check."""
        if isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = data.shape[1]
            if self.__dict__.get("n_features_in_") == data.shape[1]:
                return
        validate_data(self, X if hasattr(X, "columns") else data, reset=reset, skip_check_array=True)

    def _new_data(self, X: ArrayLike) -> Any:
        """Rows for a fitted model."""
        if not hasattr(self, "n_features_in_"):
            check_is_fitted(self)
        data = self._as_data(X)
        self._match_columns(X, data, reset=False)
        return data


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
    if (found := np.count_nonzero(np.bincount(labels))) < k:
        message = (
            f"Number of distinct clusters ({found}) found smaller than n_clusters ({k}): X has too few distinct rows."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
