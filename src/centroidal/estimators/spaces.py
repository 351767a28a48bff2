"""The metrics of k-center and farthest-first, which need distances but no means."""

import numbers
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import checks
from centroidal.estimators.metrics import ON_THE_CPU, MetricName, metric_named
from centroidal.rows import limits
from centroidal.rows.homes import open_norm
from centroidal.rows.lookup import LookupPoints
from centroidal.rows.protocol import Centers, Doubles, Indices, Points
from centroidal.rows.spread.blocks import Blocks
from centroidal.runtime.device import OnDevice

SpaceName = Literal[
    "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "great_circle", "hamming", "precomputed"
]
Metric = SpaceName | Callable[[Any, Any], float]
_POWERS = {"manhattan": 1.0, "chebyshev": np.inf, "hamming": 0.0}
_ALIASES = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}


class Space:
    """A metric in which `KMeans` works too. Cosine distances stay chords, which obey the triangle inequality."""

    triangular = True
    movable = True  # centers can lie off the rows

    def __init__(self, name: str = "euclidean") -> None:
        self._name, self._metric = name, metric_named(name)
        self.spherical = self._metric.spherical

    def check(self, data: Any) -> None:
        """Refuse data that could be labelled, but not clustered."""

    def points(self, data: Any, weights: Any = None) -> Points:
        """Only rows in blocks take their weights along."""
        return self._metric.rows(data, weights if isinstance(data, Blocks) else None)

    def as_centers(self, centers: Any, name: str, data: Any) -> Centers:
        """Centers that a user gives, or none."""
        if centers is None or np.shape(centers)[:1] == (0,):
            return self.pick(data, np.empty(0, np.int64))
        return checks.as_centers(centers, name, data.shape[1], self._metric.center_type(data))

    def pick(self, data: Any, rows: Indices) -> Centers:
        taken = data[rows]
        return np.asarray(taken if isinstance(taken, np.ndarray) else taken.toarray(), self._metric.center_type(data))

    def embed(self, centers: Centers, points: Points, name: str = "centers") -> Centers:
        return self._metric.embed(centers, name) if len(centers) else np.empty((0, points.shape[1]), points.dtype)

    def publish(self, centers: Centers) -> Centers:
        return self._metric.publish(centers)

    def distances(self, squares: Any) -> Any:
        lengths = squares.sqrt() if hasattr(squares, "sqrt") else np.sqrt(squares)  # a tensor has its own
        return lengths if self._name == "cosine" else self._metric.distances(lengths)

    def square(self, distance: float) -> float:
        """The largest square that counts as no more than this distance. Floats are ordered as their bits are."""
        low, high = 0, int(np.float64(limits.LARGEST**2).view(np.int64))
        while low < high:
            middle = (low + high + 1) // 2
            within = self.distances(np.int64(middle).view(np.float64)) <= distance
            low, high = (middle, high) if within else (low, middle - 1)
        return float(np.int64(low).view(np.float64))


def _dense(data: Any, in_blocks: bool = False) -> NDArray[Any]:
    if isinstance(data, Blocks) and not in_blocks:
        raise ValueError("A precomputed or callable metric needs the rows in memory, and no checkpoint.")
    if isinstance(data, OnDevice):
        raise ValueError(ON_THE_CPU)
    if hasattr(data, "tocsr"):
        raise TypeError("A sparse X needs metric='euclidean' or 'cosine'. For other metrics, pass X.toarray().")
    return data


class _Norm(Space):
    movable = False

    def __init__(self, p: float) -> None:
        super().__init__()
        self._p, self._unit = p, 1

    def points(self, data: Any, weights: Any = None) -> Points:
        self._unit = 1 if self._p else data.shape[1]
        return open_norm(_dense(data, True), weights, self._p)

    def check(self, data: Any) -> None:
        limits.checked_spread(_dense(data, True), data[:1])

    def distances(self, squares: Any) -> Any:
        return np.sqrt(squares) / self._unit


class _Function(Space):
    triangular = movable = False

    def __init__(self, function: Callable[[Any, Any], float]) -> None:
        super().__init__()
        self._function = function

    def _lookup(self, rows: Centers, centers: Centers) -> Doubles:
        rows, centers = np.broadcast_arrays(rows, centers)
        shape = rows.shape[:-1]
        values = np.array([self._function(rows[at], centers[at]) for at in np.ndindex(shape)], np.float64)
        if not (good := (values >= 0) & (values <= limits.LARGEST)).all():
            at = np.unravel_index(good.argmin(), shape)
            raise ValueError(
                f"The metric gave {values[good.argmin()]} for {rows[at]} and {centers[at]}. A distance must be finite "
                "and not negative."
            )
        return values.reshape(shape)

    def points(self, data: Any, weights: Any = None) -> Points:
        limits.check_values(_dense(data))
        return LookupPoints(data.astype(self._metric.center_type(data)), self._lookup, 20_000.0)


class Precomputed(Space):
    """X holds distances to the rows that are clustered. A point is the index of its row, and a center of its column."""

    triangular = movable = False

    def check(self, data: Any) -> None:
        checks.check_symmetric(_dense(data), "distance")
        if (own := np.diagonal(data)).max() > 1e-6 * float(data.max()):
            row = own.argmax()
            raise ValueError(
                f"X[{row}, {row}] is {own[row]:g}, but a row's distance to itself is 0. Are these similarities?"
            )

    def points(self, data: Any, weights: Any = None) -> Points:
        checks.check_not_negative(_dense(data), "distance")
        return LookupPoints(
            np.arange(len(data))[:, None], lambda rows, centers: data[rows[..., 0], centers[..., 0]], 30.0
        )

    def as_centers(self, centers: Any, name: str, data: Any) -> Any:
        rows = np.asarray(() if centers is None else centers)
        if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(data))):
            raise ValueError(f"With metric='precomputed', {name} is a list of row indices from 0 to {len(data) - 1}.")
        return self.pick(data, rows.astype(np.int64))

    def pick(self, data: Any, rows: Indices) -> Any:
        return rows[:, None]

    def embed(self, centers: Centers, points: Points, name: str = "centers") -> Centers:
        return centers


def space_of(metric: Metric, p: float) -> Space:
    if callable(metric):
        return _Function(metric)
    if isinstance(metric, str) and metric in ("sqeuclidean", "squared_euclidean"):
        raise ValueError(
            "Squared Euclidean distance is not a metric: it breaks the triangle inequality, on which the guarantees "
            "rest. Use metric='euclidean', which gives the same centers, and square the radius."
        )
    name = checks.as_choice(_ALIASES.get(str(metric), metric), "metric", get_args(SpaceName), " or a callable")
    if name == "minkowski":
        if not (isinstance(p, numbers.Real) and float(p) >= 1):
            raise ValueError(f"p must be at least 1, got {p!r}: below that, the triangle inequality fails.")
        return Space() if p == 2 else _Norm(float(p))
    if name in get_args(MetricName):
        return Space(name)
    return Precomputed() if name == "precomputed" else _Norm(_POWERS[name])
