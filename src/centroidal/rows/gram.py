"""Rows in a kernel's feature space, known by their Gram matrix. A center is a row of coefficients, one for each row."""

import numpy as np

from centroidal.kernels.cpu import gram, matrix
from centroidal.rows.direct import DirectRows
from centroidal.rows.plan import round_up
from centroidal.rows.products import product
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels
from centroidal.runtime import pool


class GramRows(DirectRows):
    """Implements what Lloyd's method needs of `Rows`. Any columns past the count of rows are padding."""

    def __init__(self, values: Doubles, weights: Doubles) -> None:
        super().__init__(values[:, : len(values)], weights)
        self.density, self._gram, self._weights = float(len(values)), values, weights
        self._diagonal = np.diagonal(values).copy()
        self._members, self._sums = np.empty(0, np.int32), np.empty((0, 0))  # each cluster's sum of weighted rows

    def means(self, labels: Labels, k: int) -> tuple[Doubles, Doubles]:
        """Each cluster's mass, and its mean, which is 0 if it has none."""
        mass, means = np.asarray(np.bincount(labels, self._weights, k), float), np.zeros((k, len(labels)))
        means[labels, np.arange(len(labels))] = self._weights / np.where(mass > 0, mass, 1)[labels]
        return mass, means

    def _sum_clusters(self, labels: Labels, k: int) -> Doubles:
        """From the rows that have moved. At first, all lie in one more cluster."""
        n = len(labels)
        if len(self._sums) != k + 1:
            self._members, self._sums = np.full(n, k, np.int32), np.zeros((k + 1, n))
        moved = np.flatnonzero((labels != self._members) & (self._weights > 0))
        job = pool.job(n, 1 + 0.5 * n * len(moved), unit=round_up(n // 8 + 1, 8))
        gram.transfer(job, matrix.view(self._gram), moved, self._weights, self._members, labels, self._sums)
        self._members = labels
        return self._sums[:k]

    def products(self, centers: Centers) -> Doubles:
        """(k, n): the dot products of the centers with the rows."""
        if self._latest and np.array_equal(centers, self._latest[0].means) and self._latest[0].mass.all():
            return self._sum_clusters(self._latest[1], len(centers)) / self._latest[0].mass[:, None]
        labels = centers.argmax(axis=0).astype(np.int32)
        mass, means = self.means(labels, len(centers))
        products = self._sum_clusters(labels, len(centers)) / np.where(mass > 0, mass, 1)[:, None]
        if len(others := np.flatnonzero((means != centers).any(axis=1))):  # an empty cluster has been moved
            products[others] = product(self._gram, np.asarray(centers[others].T, float)).T
        return products

    def all_squares(self, centers: Centers) -> Doubles:
        """All three terms: the row with itself, the row with the center, and the center with itself."""
        products = self.products(centers)
        return np.asarray(self._diagonal - 2 * products + np.einsum("ij,ij->i", products, centers)[:, None]).T

    def _cluster(self, centers: Centers, spare: Doubles | None) -> tuple[Doubles, Doubles, Labels, Doubles]:
        table = self.all_squares(centers)
        labels, squares = table.argmin(axis=1).astype(np.int32), table.min(axis=1)
        mass, means = self.means(labels, len(centers))
        means[mass == 0] = centers[mass == 0]
        return mass, means, labels, np.where(squares > 2**-44 * np.abs(self._diagonal), squares, 0)

    def take(self, indices: Indices) -> Centers:
        return np.asarray(indices[:, None] == np.arange(self.shape[0]), np.float64)
