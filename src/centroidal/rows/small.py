"""Rows so few that setting up screens and bounds would take longer than measuring every distance."""

import numpy as np

from centroidal.kernels.cpu import exact, matrix
from centroidal.kernels.cpu.matrix import Matrix, doubles
from centroidal.rows import limits
from centroidal.rows.direct import DirectRows
from centroidal.rows.frontier import Flags, dense_frontier
from centroidal.rows.protocol import Centers, Doubles, Frontier, Indices, Labels

MOST_WORK = 6000  # rows times (columns + 15)
_NO_WEIGHTS = np.empty(0)


class SmallRows(DirectRows):
    """Implements `Rows`."""

    def __init__(self, X: Matrix, weights: Doubles | None = None) -> None:
        super().__init__(X, weights)
        self.density, self._X = float(X.shape[1]), matrix.view(np.ascontiguousarray(X[:], np.float64))
        self._checked = False

    def _check(self, centers: Centers) -> None:
        if not self._checked:
            limits.checked_spread(self._X, centers)
            self._checked = True

    def take(self, indices: Indices) -> Centers:
        self._check(self._X[:1])
        return self._X[indices].astype(self.dtype, copy=False)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        return dense_frontier(self, self._X, 2.0, given, barred)

    def subset(self, indices: Indices) -> "SmallRows":
        return SmallRows(self.take(indices), None if self.weights is None else self.weights[indices])

    def _search(self, centers: Doubles) -> tuple[Labels, Doubles]:
        labels, squares = np.zeros(len(self._X), np.int32), np.empty(len(self._X))
        if not exact.label_directly(self._X, centers, labels, squares):
            self._check(centers)
        return labels, squares

    def _cluster(self, centers: Centers, spare: Doubles | None) -> tuple[Doubles, Doubles, Labels, Doubles]:
        own, mass, means = np.array(centers, np.float64, order="C"), np.zeros(len(centers)), np.zeros(centers.shape)
        labels, squares = self._search(own)
        exact.average_directly(self._X, _NO_WEIGHTS if self.weights is None else self.weights, own, labels, mass, means)
        return mass, means, labels, squares

    def nearest(self, centers: Centers) -> Labels:
        return self._search(doubles(centers))[0]

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        return np.square(self._X - centers[labels]).sum(axis=1)

    def all_squares(self, centers: Centers) -> Doubles:
        self._check(centers)
        out = np.empty((len(self._X), len(centers)))
        exact.measure_directly(self._X, doubles(centers), out)
        return out
