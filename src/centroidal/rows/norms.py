"""The rows of a matrix in memory, under another norm than the Euclidean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import matrix, norms
from centroidal.kernels.cpu.matrix import Matrix, doubles
from centroidal.rows.frontier import Flags, dense_frontier
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Centers, Doubles, Frontier, Indices, Labels
from centroidal.runtime import pool


def columns_of(centers: Centers) -> Doubles:
    """Transposed in blocks of 16, the last of which is filled with copies."""
    padded = centers[np.minimum(np.arange(round_up(len(centers), 16)), len(centers) - 1)]
    return np.ascontiguousarray(padded.reshape(-1, 16, centers.shape[1]).transpose(0, 2, 1), np.float64).reshape(-1, 16)


def _term_time(p: float) -> float:
    return 0.15 if p in (0, 1, 2, np.inf) else 15


def _scan(X: Matrix, centers: Centers, p: float, labels: Labels, out: Doubles) -> None:
    job = pool.job(len(X), len(X) * round_up(len(centers), 16) * (0.3 + X.shape[1] * _term_time(p)))
    norms.scan(job, matrix.view(X), columns_of(centers), p, labels, out)


def all_squares(X: Matrix, centers: Centers, p: float) -> Doubles:
    out = np.empty((len(X), round_up(len(centers), 16)))
    _scan(X, centers, p, np.empty(0, np.int32), out)
    return out[:, : len(centers)]


class NormPoints:
    """Implements `Points`, for values that have been checked. `kernels/cpu/norms.py` says what each p means."""

    def __init__(self, X: NDArray[Any], p: float) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.density = X.shape[1] * _term_time(p) / _term_time(2)
        self._X, self._p = matrix.settled(X), p

    def take(self, indices: Indices) -> Centers:
        return np.ascontiguousarray(self._X[indices], self.dtype)

    def subset(self, indices: Indices) -> "NormPoints":
        return NormPoints(self._X[indices], self._p)

    def nearest(self, centers: Centers) -> Labels:
        labels = np.zeros(self.shape[0], np.int32)
        _scan(self._X, centers, self._p, labels, np.empty((0, 0)))
        return labels

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        job, out = pool.job(len(labels), len(labels) * (3 + self.density)), np.empty(len(labels))
        norms.measure_pairs(job, matrix.view(self._X), doubles(centers), self._p, labels, out)
        return out

    def all_squares(self, centers: Centers) -> Doubles:
        return all_squares(self._X, centers, self._p)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        return dense_frontier(self, self._X, self._p, given, barred)
