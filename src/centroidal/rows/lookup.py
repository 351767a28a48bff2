"""Rows whose distances come from the user: a matrix of them, or a function. Nothing is assumed of their geometry."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.rows.frontier import Flags, Stepwise
from centroidal.rows.protocol import Centers, Doubles, Frontier, Indices, Labels

Lookup = Callable[[Centers, Centers], Doubles]  # the distances between rows and centers, broadcast against each other


class LookupPoints:
    """Implements `Points`."""

    def __init__(self, X: NDArray[Any], lookup: Lookup, density: float) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype, self.density = np.dtype(np.float64), density
        self._X, self._lookup = X, lookup

    def take(self, indices: Indices) -> Centers:
        return self._X[indices]

    def subset(self, indices: Indices) -> "LookupPoints":
        return LookupPoints(self._X[indices], self._lookup, self.density)

    def nearest(self, centers: Centers) -> Labels:
        step = max(1, 2**20 // len(centers))
        blocks = (self._lookup(self._X[at : at + step, None], centers) for at in range(0, len(self._X), step))
        return np.concatenate([block.argmin(axis=1) for block in blocks]).astype(np.int32)

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        return np.square(self._lookup(self._X, centers[labels]), dtype=np.float64)

    def all_squares(self, centers: Centers) -> Doubles:
        return np.square(self._lookup(self._X[:, None], centers), dtype=np.float64)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        return Stepwise(self, given, barred)
