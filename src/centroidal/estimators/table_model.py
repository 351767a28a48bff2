"""A fitted estimator together with the names, the scaling and the ranges of its columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import catalog, checks
from centroidal.files.selection import choose
from centroidal.rows import limits
from centroidal.rows.homes import open_moments
from centroidal.rows.protocol import Doubles, Labels
from centroidal.rows.spread.blocks import Blocks, rowwise


def _size(column: NDArray[Any]) -> float:
    """The median of the values that are not 0."""
    some = column[:: 1 + len(column) // 20_000]
    return float(np.median(some[some != 0])) if some.any() else 0.0


def measure_ranges(values: NDArray[Any]) -> Doubles:
    """Each column's lowest, usual and highest value."""
    low, high = limits.extremes(values, "The data")
    step = 1 + len(values) * values.shape[1] // (2**19 if isinstance(values, Blocks) else 2**22)
    return np.array([low, [_size(column) for column in values[::step].T], high])


def standard_units(values: NDArray[Any], weights: Doubles | None) -> tuple[Doubles, Doubles]:
    """Each column's mean and standard deviation; for a constant column, its value and 1."""
    if isinstance(values, Blocks):
        whole = open_moments(values, weights).whole(full=False)
        return whole.means[0], np.where(whole.covariances[0] > 0, np.sqrt(whole.covariances[0]), 1.0)
    origins, units = np.empty(values.shape[1]), np.empty(values.shape[1])
    for at, column in enumerate(values.T):
        if not max(-float(column.min()), float(column.max())) <= limits.LARGEST:
            limits.check_values(values, "The data")
        gaps = column - np.float64(column[0])
        widest = max(gaps.max(), -gaps.min()) or 1.0
        gaps /= widest  # so that squares stay in range
        mean = np.average(gaps, weights=weights)
        gaps -= mean
        origins[at], units[at] = (
            column[0] + mean * widest,
            np.average(gaps * gaps, weights=weights) ** 0.5 * widest or 1.0,
        )
    return origins, units


@dataclass(eq=False)
class TableModel:
    """What the command fits and saves. It takes rows in the file's own units, and matches columns by name.

    Attributes
    ----------
    estimator
        Fitted on ``(X - origin) / unit``.
    columns : list of str
    cluster_centers_ : array of shape (k, d)
        In the file's units. For kernel and spectral clusters, which have no centers there, their means.
    sizes, loads : lists
        Each cluster's rows in the fit, and their weight.
    """

    estimator: Any
    columns: list[str]
    fields: list[str]  # the file's columns, of which one may hold vectors
    width: int | None  # of the fitted file, if its columns had no names
    origin: Doubles
    unit: Doubles
    ranges: Doubles  # (3, d), as from `measure_ranges`
    cluster_centers_: Doubles
    sizes: list[int]
    loads: list[float]

    @property
    def n_features_in_(self) -> int:
        return len(self.columns)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return np.array(self.columns, object)

    @property
    def metric(self) -> str:
        return str(getattr(self.estimator, "metric", "euclidean"))

    @property
    def is_scaled(self) -> bool:
        return bool(self.origin.any() or (self.unit != 1).any())

    def _check_units(self, values: NDArray[Any]) -> None:
        """In another unit, a column's usual value lies far outside the fitted range, or all are tiny within it."""
        (low, usual, high), (least, new, most) = self.ranges, measure_ranges(values)
        gap, span = np.abs(new - new.clip(low, high)) * (new != 0), high - low
        outside = ((gap > span / 4) & (gap > 0.3 * np.abs(new.clip(low, high)))) | ((gap > 10 * span) & (span > 0))
        shrunk = (new != 0) & (np.maximum(most, -least) * 30 < np.abs(usual)) & (len(values) >= 5)
        if (wrong := outside | shrunk).any():
            at = wrong.argmax()
            raise ValueError(
                f"Column {self.columns[at]!r} is around {new[at]:.4g} here, but was around {usual[at]:.4g}, from "
                f"{low[at]:.4g} to {high[at]:.4g}, in the fit. Is it in another unit? If not, pass --force."
            )

    def scaled(self, X: Any, force: bool = False) -> NDArray[Any]:
        """Rows as the estimator takes them. A data frame's columns are found by name, and an array's by place."""
        if hasattr(X, "columns") and self.width is None:
            X = X[[X.columns[at] for at in choose([str(name).strip() for name in X.columns], self.fields)]]
            X = X if self.fields == self.columns else np.stack(np.asarray(X)[:, 0].tolist())
        values = checks.as_matrix(X)
        if values.shape[1] != len(self.columns):
            raise ValueError(f"The rows have {values.shape[1]} columns, but the model has {len(self.columns)}.")
        if not force and self.metric not in ("cosine", "great_circle", "hamming"):
            self._check_units(values)
        origin, unit = self.origin, self.unit
        return rowwise(lambda rows: (rows - origin) / unit, values) if self.is_scaled else values

    def predict(self, X: Any, force: bool = False) -> Labels:
        """Each row's cluster. Unless `force`, a column that seems to be in another unit raises ValueError."""
        return self.estimator.predict(self.scaled(X, force))

    def explain(self, X: Any, force: bool = False) -> dict[str, NDArray[Any]]:
        """Each row's "cluster", "distance", "runner_up" and "margin"."""
        return catalog.explain(self.estimator, self.scaled(X, force))
