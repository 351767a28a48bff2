"""Rows in a SciPy sparse matrix, which is never made dense. Centers are dense."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import sparse
from centroidal.kernels.cpu.sparse import Columns, Csr
from centroidal.rows import limits, residuals
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Centers, Cover, Doubles, Indices, Labels, Tally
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


class SparseRows:
    """Implements `Rows` for a tidy matrix."""

    def __init__(self, X: Any, weights: Doubles | None = None) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.weights, self.density, self._X = weights, X.nnz / X.shape[0], X
        arrays = zip((X.indptr, X.indices, X.data), (np.int64, np.int32, np.float64), strict=True)
        starts, columns, values = (np.require(array, dtype, ["C", "A", "W"]) for array, dtype in arrays)
        self._csr = Csr(starts, columns, values, np.empty(0) if weights is None else weights)
        self._columns: Columns | None = None
        self._labels, self._squares, self._means = _NO_LABELS, np.empty(0), np.empty((0, 0))

    def take(self, indices: Indices) -> Centers:
        return self._X[indices].astype(self.dtype).toarray()

    def subset(self, indices: Indices) -> "SparseRows":
        return SparseRows(self._X[indices], None if self.weights is None else self.weights[indices])

    def _transposed(self, centers: Centers) -> Columns:
        k, d = centers.shape
        if self._columns is None or self._columns.k != k:
            self._columns = Columns(aligned((d, round_up(k, 8)), np.float64), np.zeros((2, round_up(k, 8))), k)
        sparse.transpose(pool.job(k, 2 * k * d, 8), np.require(centers, np.float64, ["C", "A", "W"]), self._columns)
        return self._columns

    def _search(self, centers: Centers, labels: Labels) -> Doubles:
        n, columns = self.shape[0], self._transposed(centers)
        job = pool.job(n, n * (10 + self.density * 3 + len(centers) * (2 + self.density / 4)))
        out = np.empty((n, 1 if len(labels) else len(centers)))
        sparse.search(
            job, self._csr, columns, aligned((job.seats, round_up(len(centers), 16)), np.float64), labels, out
        )
        return out

    def _tally(self, centers: Centers, means: Doubles) -> tuple[Tally, Labels, Doubles]:
        (k, d), labels = centers.shape, np.zeros(self.shape[0], np.int32)
        centers = np.require(centers, np.float64, ["C", "A", "W"])
        squares = self._search(centers, labels)[:, 0]
        members = labels.astype(np.min_scalar_type(k)).argsort(kind="stable")
        ends, mass = np.r_[0, np.bincount(labels, minlength=k).cumsum()], np.empty(k)
        job = pool.job(k, 2 * k * d + 3 * self._X.nnz)
        sparse.average(job, self._csr, members, ends, centers, np.zeros((job.seats, d, 2)), mass, means)
        return Tally(mass, means, residuals.total(squares, self.weights)), labels, squares

    def tally(self, centers: Centers) -> Tally:
        return self._tally(centers, np.empty(centers.shape))[0]

    def assign(self, centers: Centers) -> Tally:
        if self._means.shape != centers.shape:
            self._means = np.empty(centers.shape)
        tally, self._labels, self._squares = self._tally(centers, self._means)
        return tally

    def labels(self) -> Labels:
        return self._labels

    def draw(self, shares: Doubles) -> Indices:
        return residuals.draw_mixed(self._squares.copy(), self.weights, shares)

    def farthest(self) -> tuple[Indices, Doubles]:
        squares = self._squares if self.weights is None else self._squares * (self.weights > 0)
        most, rows = np.zeros(len(self._means)), np.zeros(len(self._means), np.int64)
        np.maximum.at(most, self._labels, squares)
        records = np.flatnonzero(squares == most[self._labels])
        clusters, firsts = np.unique(self._labels[records], return_index=True)
        rows[clusters] = records[firsts]
        return rows, most

    def cover(self, k: int, given: Centers) -> Cover:
        return _SparseCover(self, given)

    def nearest(self, centers: Centers) -> Labels:
        labels = np.zeros(self.shape[0], np.int32)
        self._search(centers, labels)
        return labels

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        job, out = pool.job(len(labels), len(labels) + 10 * self._X.nnz), np.empty(len(labels))
        sparse.measure(job, self._csr, self._transposed(centers), labels, out)
        return out

    def all_squares(self, centers: Centers) -> Doubles:
        return self._search(centers, _NO_LABELS)

    def distances(self, centers: Centers) -> NDArray[np.floating[Any]]:
        squares = self.all_squares(centers)
        return np.sqrt(squares, out=squares).astype(self.dtype, copy=False)


class _SparseCover:
    def __init__(self, rows: SparseRows, given: Centers) -> None:
        self._rows, self._trials, self._tried = rows, np.empty(0, np.int64), np.empty((0, 0))
        self._squares = rows.squared_distances(given, rows.nearest(given)) if len(given) else None

    def draw(self, shares: Doubles) -> Indices:
        odds = np.ones(self._rows.shape[0]) if self._squares is None else self._squares.copy()
        return residuals.draw(odds, self._rows.weights, shares) if odds.any() else np.zeros(len(shares), np.int64)

    def farthest(self) -> int:
        assert self._squares is not None
        return residuals.farthest_row(self._squares, self._rows.weights)

    def gains(self, trials: Indices) -> Doubles:
        assert self._squares is not None
        self._trials, self._tried = trials, self._rows.all_squares(self._rows.take(trials))
        saved = np.maximum(self._squares[:, None] - self._tried, 0)
        return (
            np.einsum("ij->j", saved) if self._rows.weights is None else np.einsum("ij,i->j", saved, self._rows.weights)
        )

    def add(self, row: int) -> float:
        if self._squares is None:
            self._squares = self._rows.all_squares(self._rows.take(np.array([row])))[:, 0]
        else:
            np.minimum(self._squares, self._tried[:, self._trials.tolist().index(row)], out=self._squares)
        return residuals.total(self._squares, self._rows.weights)
