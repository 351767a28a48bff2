"""Each metric maps rows and centers into a Euclidean space in which nearer means nearer, and maps results back."""

from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators import checks
from centroidal.geometry.degrees import EARTH_RADIUS, from_degrees, to_degrees
from centroidal.rows import limits, memory, residuals, sparse
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Centers, Doubles, Labels, Rows
from centroidal.rows.spread.blocks import rowwise
from centroidal.runtime.device import OnDevice, to_host

MetricName = Literal["euclidean", "cosine", "great_circle"]
ON_THE_CPU = "The GPU takes metric='euclidean' or 'cosine'. For others, pass device='cpu'."


class Euclidean:
    spherical = False

    def rows(self, data: Any, weights: Doubles | None) -> Rows:
        return open_rows(data, weights)

    def embed(self, centers: Centers, name: str = "centers") -> Centers:
        return centers

    def points(self, data: Any) -> Any:
        """Rows, embedded as a matrix."""
        if not hasattr(data, "tocsr"):
            return rowwise(partial(self.embed, name="X"), data)
        return sparse.unit_rows(data) if self.spherical else data

    def from_walls(self, margins: Doubles) -> Doubles:
        """Distances to walls, from those in the embedding. On a sphere those are the sines of angles."""
        return self.distances(2 * np.sin(np.arcsin(margins.clip(max=1)) / 2)) if self.spherical else margins

    def center_type(self, data: Any) -> np.dtype[Any]:
        return np.dtype(np.float32 if data.dtype == np.float32 else np.float64)

    def publish(self, centers: Centers) -> Centers:
        return centers

    def distances(self, lengths: NDArray[Any]) -> NDArray[Any]:
        """From lengths in the embedding, which it may overwrite."""
        return lengths

    def from_squares(self, squares: Doubles) -> Doubles:
        """The same from their squares."""
        return self.distances(np.sqrt(squares, out=squares) if isinstance(squares, np.ndarray) else squares.sqrt_())

    def losses(self, squares: Doubles) -> Doubles:
        """What rows add to the cost, from their squared lengths in the embedding."""
        return squares

    def cost(self, rows: Rows, sites: Centers, labels: Labels) -> float:
        return residuals.total(rowwise(self.losses, to_host(rows.squared_distances(sites, labels))), rows.weights)


class Cosine(Euclidean):
    """On unit vectors, 1 - cos is half the squared chord."""

    spherical = True

    def rows(self, data: Any, weights: Doubles | None) -> Rows:
        return open_rows(data, weights, unit=True)

    def embed(self, centers: Centers, name: str = "centers") -> Centers:
        return memory.unit_rows(np.asarray(centers), name)[:]

    def distances(self, lengths: NDArray[Any]) -> NDArray[Any]:
        lengths *= lengths
        return self.losses(lengths)

    def losses(self, squares: Doubles) -> Doubles:
        squares /= 2
        return squares


class GreatCircle(Euclidean):
    """Latitude and longitude in degrees become points on the unit sphere, where there is no date line and no pole."""

    spherical = True

    def rows(self, data: Any, weights: Doubles | None) -> Rows:
        if hasattr(data, "tocsr"):
            raise TypeError("metric='great_circle' takes a dense array of latitudes and longitudes, not a sparse one.")
        if isinstance(data, OnDevice):
            raise ValueError(ON_THE_CPU)
        return open_rows(self.points(data), weights)

    def embed(self, centers: Centers, name: str = "centers") -> Centers:
        if centers.shape[1] != 2:
            raise ValueError(
                f"metric='great_circle' takes two columns, latitude and longitude, but {name} has {centers.shape[1]}."
            )
        limits.check_values(centers, name)
        latitude, longitude = np.asarray(centers, np.float64).T
        for values, most, word, hint in (
            (latitude, 90, "latitude", "Latitude comes first: are the columns swapped?"),
            (longitude, 360, "longitude", "Are the values in degrees?"),
        ):
            if (beyond := np.abs(values) > most).any():
                row = beyond.argmax()
                raise ValueError(f"{name} has {word} {values[row]:g} at row {row}, which is past {most}. {hint}")
        return from_degrees(latitude, longitude)

    def center_type(self, data: Any) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def publish(self, centers: Centers) -> Centers:
        return to_degrees(centers)

    def distances(self, lengths: NDArray[Any]) -> NDArray[Any]:
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(lengths / 2, 1))

    def losses(self, squares: Doubles) -> Doubles:
        return self.distances(np.sqrt(squares)) ** 2


_METRICS = {"euclidean": Euclidean(), "cosine": Cosine(), "great_circle": GreatCircle()}


def metric_named(name: str) -> Euclidean:
    return _METRICS[checks.as_choice(name, "metric", _METRICS)]
