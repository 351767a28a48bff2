"""Checks that new rows have the columns of the fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from centroidal.estimators import checks
from centroidal.rows.spread.blocks import Blocks
from centroidal.runtime.device import OnDevice


class ColumnChecker:
    def _as_data(self, X: Any) -> Any:
        return checks.as_data(X)

    def _match_columns(self, X: Any, data: Any, reset: bool) -> None:
        """Record or check the count and names of the columns. Bare arrays skip scikit-learn's slower general check."""
        if isinstance(X, (Blocks, OnDevice)):
            return self._match_names(X.store.columns if isinstance(X, Blocks) else X.columns, data.shape[1], reset)
        if isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = data.shape[1]
            if self.__dict__.get("n_features_in_") == data.shape[1]:
                return
        from sklearn.utils.validation import validate_data

        validate_data(self, X if hasattr(X, "columns") else data, reset=reset, skip_check_array=True)

    def _match_names(self, names: list[str] | None, d: int, reset: bool) -> None:
        if reset:
            vars(self).pop("feature_names_in_", None)
            vars(self).update({"n_features_in_": d} | ({"feature_names_in_": np.array(names, object)} if names else {}))
        if d != self.n_features_in_:
            raise ValueError(f"X has {d} features, but {type(self).__name__} is expecting {self.n_features_in_}.")
        if names and names != (known := list(vars(self).get("feature_names_in_", names))):
            raise ValueError(f"The feature names should match those of the fit, {known}, but are {names}.")

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            from sklearn.utils.validation import check_is_fitted

            check_is_fitted(self)

    def _new_data(self, X: ArrayLike) -> Any:
        """Rows for a fitted model."""
        self._check_fitted()
        data = self._as_data(X)
        self._match_columns(X, data, reset=False)
        return data
