"""The `Cover` of a matrix in memory."""

import numpy as np

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.bounds import UP
from centroidal.kernels.cpu.cover import MAX_TRIALS, PAGE, Reach, accept, locate, shelter, try_trials
from centroidal.kernels.cpu.screen import Scratch
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows import limits
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Doubles, Indices, Labels
from centroidal.rows.screening import Screening
from centroidal.runtime import pool


class MemoryCover:
    def __init__(
        self, screening: Screening, weights: Doubles, k: int, given: Doubles, start: tuple[Labels, Doubles] | None
    ) -> None:
        """`start` has each row's nearest among the `given` centers, and its squared distance."""
        self._screening = screening
        n, d = screening.X.shape
        padded, pages = round_up(n, TILE), np.arange(0, n, PAGE)
        # Before the first center every row is 1 away, so that draws go by weight, and any center wins it.
        costs = np.add.reduceat(weights, pages) if len(weights) else np.minimum(n - pages, PAGE).astype(np.float64)
        self._reach = Reach(
            weights,
            squares=np.ones(padded),
            ceilings=np.zeros(padded, np.float32),
            owners=np.zeros(padded, np.int32),
            wins=np.ones(padded, np.int32),
            sheltered=np.zeros(k, np.float32),
            costs=costs,
            gains=np.zeros((len(pages), MAX_TRIALS)),
        )
        self._centers, self._count = np.empty((k, d)), 0
        if start:
            (reach, owners, squares), scale = (self._reach, *start), screening.frame.scale
            self._centers[: len(given)], self._count = given, len(given)
            reach.owners[:n], reach.squares[:n], reach.wins[:] = owners, squares, 0
            with np.errstate(over="ignore"):
                reach.ceilings[:n] = squares * scale * scale * UP + 2.0**-100
            costs[:] = np.add.reduceat(squares * weights if len(weights) else squares, pages)
        self._trials: list[int] = []
        self._points = self._centers[:1]  # of the trials
        self._panel = screening.panel(np.arange(MAX_TRIALS), MAX_TRIALS)
        self._scratch: Scratch | None = None
        self._offers = 0
        self._packed = self._taken = n  # in the latest pass, as a forecast of the next

    def draw(self, shares: Doubles) -> Indices:
        rows = np.zeros(len(shares), np.int64)
        locate(self._reach, self._screening.plan.n, shares, rows)
        return rows

    def squares(self, rows: Indices) -> Doubles:
        return self._reach.squares[rows]

    def gains(self, places: Indices) -> Doubles:
        return self._reach.gains[:, places].sum(axis=0)

    def offer(self, trials: Indices) -> None:
        screening, reach, plan = self._screening, self._reach, self._screening.plan
        self._trials, self._offers = trials.tolist(), self._offers + 1
        self._points = points = np.ascontiguousarray(screening.X[trials], np.float64)
        if self._panel.bits != screening.bits:
            self._panel = screening.panel(np.arange(MAX_TRIALS), MAX_TRIALS)
        panel, source = self._panel, screening.source()
        screening.fill(panel, points, np.ones(len(points)))
        # Sheltering costs float64 distances: with many centers, take them only while they spare enough rows.
        row_time = plan.screen_time(panel.bits, 1, round_up(len(points), BLOCK))
        spared = plan.n * row_time * (1 / 4 if self._offers % 8 == 0 else 1 / 64) + (plan.n - self._packed) * row_time
        if self._count * len(points) * plan.distance_time < spared:
            shelter(self._centers[: self._count], points, screening.frame.scale, reach.sheltered)
        else:
            reach.sheltered.fill(0)
        job = pool.job(plan.n, plan.n / 2 + self._packed * row_time + self._taken * plan.distance_time, PAGE)
        if self._scratch is None or len(self._scratch.tile) < job.seats:
            self._scratch = screening.scratch(job.seats, MAX_TRIALS, 1, PAGE)
        try_trials(job, source, points, panel, reach, self._scratch)
        self._packed, _, self._taken = screening.collect(self._scratch)
        # A trial takes about n / count rows, and those need their distances under any screen.
        needless = self._taken - 2 * len(points) * plan.n // self._count
        screening.review(self._packed, self._packed * len(points), max(0, needless))

    def add(self, row: int) -> float:
        screening, reach, plan = self._screening, self._reach, self._screening.plan
        trial = self._trials.index(row) if self._count else 0
        self._centers[self._count] = screening.X[row]
        self._count += 1
        job = pool.job(plan.n, plan.n * (0.3 + 2 * plan.distance_time / self._count), PAGE)
        accept(job, matrix.view(screening.X), self._points, trial, self._count - 1, screening.frame.scale, reach)
        cost = float(reach.costs.sum())
        if not cost < np.inf:
            limits.refuse_overflow(screening.X)
        return cost
