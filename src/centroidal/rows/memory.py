"""Rows in one NumPy array of any real type and layout, which is read in place and never changed."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import exact, matrix
from centroidal.kernels.cpu.matrix import Matrix, Scaled, doubles
from centroidal.rows import limits, norms, residuals
from centroidal.rows.cover import MemoryCover
from centroidal.rows.frontier import Flags, dense_frontier
from centroidal.rows.labeling import Labeling
from centroidal.rows.plan import Plan
from centroidal.rows.protocol import Centers, Cover, Doubles, Frontier, Indices, Labels, Tally
from centroidal.rows.rivals import Rivals, find_rivals
from centroidal.rows.screening import SETUP_TIME, Screening
from centroidal.rows.sums import Sums
from centroidal.runtime import pool

_TYPICAL_PASSES = 10


def unit_rows(X: NDArray[Any], name: str = "X") -> Scaled:
    """The rows' directions."""
    squares = MemoryRows(X).squared_distances(np.zeros((1, X.shape[1])), np.zeros(len(X), np.int32))
    if not squares.max() < exact.SAFE_MAX:
        limits.check_values(X, name)
    return Scaled(X, limits.inverse_lengths(squares, name))


class MemoryRows:
    """Implements `Rows`."""

    def __init__(self, X: Matrix, weights: Doubles | None = None) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.weights = weights
        self.density = float(X.shape[1])
        self._X = matrix.settled(X)
        self._weights = np.empty(0) if weights is None else weights
        self._plan = Plan(X.shape[0], X.shape[1], self._X.itemsize, weights is not None)
        self._screening: Screening | None = None
        self._state: tuple[Labeling, Sums] | None = None
        self._bounded: Labeling | None = None  # of `recount`
        self._centers, self._labels = np.empty((0, 0)), np.empty(0, np.int32)  # of the latest assignment

    def take(self, indices: Indices) -> Centers:
        taken = np.ascontiguousarray(self._X[indices], self.dtype)
        if not float(np.abs(taken).max(initial=0)) <= limits.LARGEST:
            limits.check_values(self._X)
        return taken

    def _screen(self, centers: Matrix, k: int) -> Screening:
        if self._screening is None:
            self._screening = Screening(self._X, self._plan, centers, k, _TYPICAL_PASSES)
        return self._screening

    def assign(self, centers: Centers) -> Tally:
        if self._state is None or len(self._centers) != len(centers):
            self._state, self._labels = None, np.empty(0, np.int32)
            self._centers = own = np.array(centers, np.float64, order="C")
            labeling = Labeling(self._screen(own, len(own)), own, keep_bounds=True)
            self._state = labeling, Sums(self._X, self._weights, self._plan, own, labeling.labels)
            self._labels = labeling.labels[: self.shape[0]]
        else:
            self._state[0].moved(self._state[1].move(centers))
        labeling, sums = self._state
        return sums.tally(labeling.run(sums.ledger))

    def tally(self, centers: Centers) -> Tally:
        own = doubles(centers)
        labeling = Labeling(Screening(self._X, self._plan, own, len(own), 1), own, keep_bounds=False)
        sums = Sums(self._X, self._weights, self._plan, own, labeling.labels)
        return sums.tally(labeling.run(sums.ledger))

    def ration(self, allowance: float) -> None:
        """Keep no more than so many bytes for each row. Before any pass."""
        self._plan = dataclasses.replace(self._plan, allowance=allowance)

    def recount(self, centers: Centers) -> Tally:
        """The very bits of `tally`, with the help of bounds from the latest call, which had as many centers."""
        if self._bounded is None:
            self._centers = own = np.array(centers, np.float64, order="C")
            self._bounded = Labeling(self._screen(own, len(own)), own, keep_bounds=True)
        else:
            gaps = centers - self._centers
            shifts = np.sqrt(np.einsum("ij,ij->i", gaps, gaps)) + gaps.any(axis=1) * 1e-150  # in case of underflow
            self._centers[:] = centers
            self._bounded.moved(shifts * (1 + 2.0**-30))
        sums = Sums(self._X, self._weights, self._plan, self._centers, self._bounded.labels)
        posted = self._bounded.run(sums.ledger)
        self._bounded.rest()
        return sums.tally(posted)

    def draw(self, shares: Doubles) -> Indices:
        self._state = None  # a search follows, which needs the memory and would spoil the bounds
        return residuals.draw_mixed(self.squared_distances(self._centers, self._labels), self.weights, shares)

    def labels(self) -> Labels:
        return self._labels

    def work(self) -> tuple[int, int]:
        """How many scores and float64 distances the assignments have taken since their bounds were last dropped."""
        return (self._state[0].scored, self._state[0].rechecked) if self._state else (0, 0)

    def farthest(self) -> tuple[Indices, Doubles]:
        X, centers, labels = matrix.view(self._X), self._centers, self.labels()
        job = pool.job(len(labels), len(labels) * self._plan.distance_time)
        rows, squares = np.zeros((job.seats, len(centers)), np.int64), np.zeros((job.seats, len(centers)))
        exact.find_farthest(job, X, self._weights, centers, labels, rows, squares)
        most = squares.max(axis=0)
        return np.where(squares == most, rows, len(labels)).min(axis=0), most

    def cover(self, k: int, given: Centers) -> Cover:
        self._state = None  # the bounds would not survive new centers, and the cover needs their memory
        start = (owners := self.nearest(given), self.squared_distances(given, owners)) if len(given) else None
        return MemoryCover(self._screen(self._X[:1], k), self._weights, k, doubles(given), start)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        return dense_frontier(self, self._X, 2.0, given, barred)

    def all_squares(self, centers: Centers) -> Doubles:
        return norms.all_squares(self._X, centers, 2.0)

    def subset(self, indices: Indices) -> "MemoryRows":
        X = self._X
        part = Scaled(X.values[indices], X.factors[indices]) if isinstance(X, Scaled) else X[indices]
        return MemoryRows(part, None if self.weights is None else self.weights[indices])

    def nearest(self, centers: Centers) -> Labels:
        sites, n = doubles(centers), self.shape[0]
        if n <= 4 or n * len(centers) * self._plan.distance_time < SETUP_TIME:
            labels = np.zeros(n, np.int32)
            if not exact.label_directly(matrix.view(self._X), sites, labels, np.empty(n)):
                limits.checked_spread(self._X, centers)
            return labels
        labeling = Labeling(Screening(self._X, self._plan, centers, len(centers), 1), sites, keep_bounds=False)
        labeling.run(None)
        return labeling.labels[:n]

    def squared_distances(self, centers: Centers, labels: Labels) -> Doubles:
        X, centers, out = matrix.view(self._X), doubles(centers), np.empty(len(labels))
        exact.measure(pool.job(len(labels), len(labels) * self._plan.distance_time), X, centers, labels, out)
        return out

    def distances(self, centers: Centers) -> NDArray[np.floating[Any]]:
        (n, d), k = self.shape, len(centers)
        columns = norms.columns_of(centers)
        out = np.empty((n, k), self.dtype)
        exact.all_distances(pool.job(n, n * len(columns) * (16 / d + 1), 4), matrix.view(self._X), columns, out)
        if (
            not float(out[:, 0].max()) + float(np.abs(centers[0]).max()) <= limits.LARGEST
        ):  # else no value is that far out
            limits.check_values(self._X)
        return out

    def rivals(self, sites: Centers, with_runners_up: bool = False) -> Rivals:
        """Each row's label, its distance to the nearest wall of its cell and, if asked, its second nearest site."""
        return find_rivals(self._X, self._plan, doubles(sites), self.nearest(sites), with_runners_up)
