"""A clustering of a model-sized set of weighted points, which single transfers cannot improve, and swaps on it."""

import numpy as np

from centroidal.kernels.cpu import transfers
from centroidal.kernels.cpu.transfers import CENTER, COUNT, DIRTY, JOIN, LABEL, LANES, MASS, SQUARE, State, Trials
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Centers, Doubles, Indices, Labels
from centroidal.rows.screening import aligned
from centroidal.runtime import pool

_NO_SWAP = np.array([[-1, 0]])


def scan_time(m: int, d: int) -> float:
    """Of one cluster against all points. Work is counted in the nanoseconds of one fixed model of a processor."""
    return 20 + m * (d + 5) / (14 if m * d <= 2**16 else 4)  # slower once the points outgrow the cache


class Cloud:
    """Weights are positive. The first `fixed` centers stay put, and every other cluster has a point."""

    def __init__(self, points: Centers, weights: Doubles, labels: Labels, centers: Centers, fixed: int) -> None:
        (self.m, d), self.k = points.shape, len(centers)
        self.d = d
        m, k, padded_m, padded_k = self.m, self.k, round_up(self.m, LANES), round_up(self.k, LANES)
        self._origin = points[weights.argmax()].astype(np.float64)
        moved = points - self._origin
        self._unit = float(np.abs(moved).max()) or 1.0
        moved /= self._unit
        self._cloud = transfers.Cloud(
            aligned((padded_m // LANES, d, LANES), np.float64), aligned((padded_m,), np.float64)
        )
        blocks, whole = self._cloud.points.transpose(0, 2, 1), m // LANES
        blocks[:whole] = moved[: whole * LANES].reshape(whole, LANES, d)
        blocks[whole:, : m % LANES], self._cloud.weights[:m] = moved[whole * LANES :], weights / weights.sum()
        self._times = scan_time(m, d), 1.5 * d + scan_time(padded_k, d)
        self.weights = self._cloud.weights[:m]
        self._shapes = (transfers.POINT_ROWS, padded_m), (CENTER + d, padded_k)
        self._state = table, clusters = State(*(aligned(shape, np.float64) for shape in self._shapes))
        table[LABEL, m:], table[LABEL, :m], table[JOIN] = -1, labels, np.inf
        clusters[MASS, :k], clusters[COUNT, :k] = np.bincount(labels, self.weights, k), np.bincount(labels, None, k)
        shares = self.weights / clusters[MASS, labels]
        for column, values in zip(clusters[CENTER:], moved.T, strict=True):
            column[:k] = np.bincount(labels, shares * values, k)
        clusters[MASS, k:], clusters[CENTER:, k:], clusters[DIRTY, :k] = 1, 1e100, 1
        if fixed:
            clusters[MASS, :fixed], clusters[COUNT, :fixed] = transfers.IMMOVABLE, m + 2
            clusters[CENTER:, :fixed] = ((centers[:fixed] - self._origin) / self._unit).T
        moved -= clusters[CENTER:, :k].T[labels]
        self.first_cost = float(np.einsum("ij,ij,i->", moved, moved, self.weights))  # before any transfer
        self._seats = State(np.empty((0, 0, 0)), np.empty((0, 0, 0)))
        self._trial_time = 20 * scan_time(m, d)
        self.cost, self.work = np.inf, 0.0

    @property
    def labels(self) -> Indices:
        return self._state.points[LABEL, : self.m].astype(np.int64)

    @property
    def squares(self) -> Doubles:
        """From each point to its center, in the units of `cost`."""
        return self._state.points[SQUARE, : self.m]

    @property
    def detours(self) -> Doubles:
        """About how much farther, squared, each point's next best center is."""
        return self._state.points[JOIN, : self.m] - self.squares

    @property
    def centers(self) -> Doubles:
        return np.ascontiguousarray(self._state.clusters[CENTER:, : self.k].T * self._unit + self._origin)

    def costs(self, swaps: Indices) -> Doubles:
        """The cost after each swap of a center onto a point. It is infinite where the trial was given up."""
        job = pool.job(len(swaps), len(swaps) * self._trial_time, 1, 1)
        if len(self._seats.points) < job.seats:
            self._seats = State(*(aligned((job.seats, *shape), np.float64) for shape in self._shapes))
        trials = Trials(swaps, np.empty((len(swaps), 2)), pool.SLICE, *self._times)
        transfers.try_swaps(job, self._cloud, self._state, self._seats, trials, np.empty((job.seats, self.d + 8)))
        work = float(trials.results[:, transfers.WORK].sum())
        self.work, self._trial_time = self.work + work, work / len(swaps)
        return trials.results[:, transfers.COST]

    def take(self, swap: Indices = _NO_SWAP) -> None:
        """Make one swap for good or, with none, go on transferring points for a while."""
        self.cost = float(self.costs(swap)[0])
        self._state.points[:], self._state.clusters[:] = self._seats.points[0], self._seats.clusters[0]
