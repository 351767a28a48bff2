"""The clusters' sums over a matrix in memory, kept up to date from the rows that move."""

from collections.abc import Iterator

import numpy as np

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.sums import SCALARS, Flags, Ledger, Totals, follow, merge, post_rows
from centroidal.rows import limits
from centroidal.rows.plan import Plan, round_up, slices, spans
from centroidal.rows.protocol import Centers, Doubles, Labels, Tally
from centroidal.rows.screening import aligned
from centroidal.runtime import pool


class Sums:
    """Sums about `centers`, which `move` changes in place, for `labels`, which the caller changes in place."""

    def __init__(self, X: Matrix, weights: Doubles, plan: Plan, centers: Doubles, labels: Labels) -> None:
        self._X, self._plan, self._centers, self._labels = X, plan, centers, labels
        k, d = centers.shape
        span = plan.part_rows(k)
        shape = (-(-plan.n // span), k, round_up(d + SCALARS, 8))
        entries = aligned(shape[0] * shape[1] * shape[2], np.float64).reshape(shape)
        self.ledger = Ledger(weights, np.full(len(labels), -1, np.int32), np.ones(k, bool), entries, span)
        mass, cost, peak_mass, peak_cost = np.zeros((4, k))
        self._totals = Totals(np.zeros((k, d)), mass, cost, peak_mass, peak_cost, centers.copy(), np.zeros(k, bool))

    def move(self, centers: Centers) -> Doubles:
        """Take new centers. Returns how far each has moved."""
        shifts = np.empty(len(centers))
        follow(self._totals, self._centers, centers, shifts)
        return shifts

    def _post(self, wanted: Flags, rows: int) -> None:
        """Post about `rows` moved rows to the wanted clusters. Threads take whole parts or, failing that, clusters."""
        plan, X = self._plan, matrix.view(self._X)
        time = plan.n / 4 + 2 * rows * plan.distance_time
        ranges = spans(plan.n, time, self.ledger.span)
        ways = -(-min(pool.size(), len(spans(plan.n, time, 1))) // len(ranges))
        shares = [self.ledger._replace(wanted=wanted & (np.arange(len(wanted)) % ways == way)) for way in range(ways)]

        def work(task: tuple[Ledger, tuple[int, int]]) -> Iterator[None]:
            for start, stop in slices(task[1], plan.distance_time, 64):
                post_rows(X, self._centers, self._labels, task[0], start, stop)
                yield

        pool.run(work, [(share, span) for span in ranges for share in shares])
        self.ledger.posted[:] = self._labels

    def tally(self, posted: bool) -> Tally:
        """The sums for the present labels, which may have been `posted` to the ledger already."""
        totals, ledger = self._totals, self.ledger
        if not posted:
            self._post(ledger.wanted, int(np.count_nonzero(ledger.posted != self._labels)))
        cost, stale = merge(totals, self._centers, ledger.entries)
        if stale:
            ledger.posted.fill(-1)
            self._post(totals.stale, self._plan.n * stale // len(totals.stale) + self._plan.n // 16)
            cost, _ = merge(totals, self._centers, ledger.entries)
        if not cost < np.inf:
            limits.refuse_overflow(self._X)
        return Tally(totals.mass, totals.means, cost)
