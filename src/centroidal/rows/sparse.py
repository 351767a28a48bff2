"""Rows in a SciPy sparse matrix, which is never made dense. Centers are dense."""

import math
from typing import Any

import numpy as np

from centroidal.kernels.cpu import sparse
from centroidal.kernels.cpu.matrix import doubles
from centroidal.kernels.cpu.sparse import Columns, Csr
from centroidal.rows import limits
from centroidal.rows.direct import DirectRows
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels
from centroidal.rows.screening import aligned
from centroidal.runtime import pool

_NO_LABELS = np.empty(0, np.int32)


def tidy(X: Any) -> Any:
    """A CSR matrix with sorted, distinct columns in each row and usable values. X itself is left as it is."""
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    peak = max(float(X.data.max(initial=0)), -float(X.data.min(initial=0)))
    if not peak <= limits.LARGEST:
        at = int(np.argmin(np.abs(X.data, dtype=np.float64) <= limits.LARGEST))
        limits.refuse_value(float(X.data[at]), int(X.indptr.searchsorted(at, "right")) - 1, X.indices[at])
    limits.check_spread(peak)
    if X.nnz and not 0 <= X.indices.min() <= X.indices.max() < X.shape[1]:
        raise ValueError("X is not a valid sparse matrix: it has column indices outside its shape.")
    return X


def unit_rows(X: Any) -> Any:
    """The directions of a tidy matrix's rows."""
    values, counts = X.data.astype(np.float64), np.diff(X.indptr)
    squares = np.bincount(np.repeat(np.arange(len(counts)), counts), values * values, len(counts))
    values *= np.repeat(limits.inverse_lengths(squares.astype(np.float64), "X"), counts)
    return type(X)((values, X.indices, X.indptr), X.shape)


class SparseRows(DirectRows):
    """Implements `Rows` for a tidy matrix."""

    def __init__(self, X: Any, weights: Doubles | None = None, panels: dict[type, Any] | None = None) -> None:
        super().__init__(X, weights)
        self.density, self._X = X.nnz / X.shape[0], X
        arrays = zip((X.indptr, X.indices, X.data), (np.int64, np.int32, np.float64), strict=True)
        starts, columns, values = (np.require(array, dtype, ["C", "A", "W"]) for array, dtype in arrays)
        self._csr = Csr(starts, columns, values, np.empty(0) if weights is None else weights)
        self._scale = math.ldexp(1, -math.frexp(max(values.max(initial=0), -values.min(initial=0)))[1])
        self._panels = {} if panels is None else panels  # memory for transposed centers, which subsets share

    def take(self, indices: Indices) -> Centers:
        taken, X = np.zeros((len(indices), self.shape[1]), self.dtype), self._csr
        for out, row in zip(taken, indices.tolist(), strict=True):
            stored = slice(X.starts[row], X.starts[row + 1])
            out[X.columns[stored]] = X.values[stored]
        return taken

    def subset(self, indices: Indices) -> "SparseRows":
        return SparseRows(self._X[indices], None if self.weights is None else self.weights[indices], self._panels)

    def _transposed(self, centers: Centers, dtype: type[np.floating[Any]] = np.float32) -> Columns:
        k, d = centers.shape
        if dtype not in self._panels or self._panels[dtype].shape[1] != round_up(k, 16):
            self._panels[dtype] = aligned((d, round_up(k, 16)), dtype)
        rounding = float(np.finfo(dtype).eps) * 2
        columns = Columns(doubles(centers), self._panels[dtype], np.empty((2, k)), self._scale, rounding)
        sparse.transpose(pool.job(k, 2 * k * d, 16), columns)
        return columns

    def _search(self, columns: Columns, labels: Labels, out: Doubles) -> None:
        n, slots = self.shape[0], columns.values.shape[1]
        job = pool.job(n, n * (10 + self.density * 3 + slots * (2 + self.density / 4)))
        buffers, lows = aligned((job.seats, slots + 16), columns.values.dtype.type), np.empty((job.seats, slots + 16))
        sparse.search(job, self._csr, columns, buffers, lows, labels, out)

    def _label(self, columns: Columns) -> Labels:
        labels = np.zeros(self.shape[0], np.int32)
        self._search(columns, labels, np.empty((0, 0)))
        return labels

    def _cluster(self, centers: Centers, spare: Doubles | None) -> tuple[Doubles, Doubles, Labels, Doubles]:
        (k, d), columns = centers.shape, self._transposed(centers)
        labels, means = self._label(columns), np.empty((k, d)) if spare is None else spare
        members, ends = labels.astype(np.min_scalar_type(k)).argsort(kind="stable"), np.zeros(k + 1, np.int64)
        ends[1:], mass, squares = np.bincount(labels, minlength=k).cumsum(), np.empty(k), np.empty(len(labels))
        job = pool.job(k, k * d + 6 * self._X.nnz)
        sparse.average(job, self._csr, members, ends, columns, np.zeros((job.seats, 3, d + 8)), mass, means, squares)
        return mass, means, labels, squares

    def nearest(self, centers: Centers) -> Labels:
        return self._label(self._transposed(centers))

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        job, out = pool.job(len(labels), len(labels) + 10 * self._X.nnz), np.empty(len(labels))
        sparse.measure(job, self._csr, self._transposed(centers), labels, out)
        return out

    def all_squares(self, centers: Centers) -> Doubles:
        out = np.empty((self.shape[0], len(centers)))
        self._search(self._transposed(centers, np.float64), _NO_LABELS, out)
        return out
