"""The clusters' sums over a matrix in memory, kept up to date from the rows that move."""

import numpy as np

from centroidal.kernels.cpu import matrix
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.sums import SCALARS, Flags, Ledger, Totals, follow, merge, post_rows
from centroidal.rows import limits
from centroidal.rows.plan import Plan, round_up
from centroidal.rows.protocol import Centers, Doubles, Labels, Tally
from centroidal.rows.screening import aligned
from centroidal.runtime import pool


class Sums:
    """Sums about `centers`, which `move` changes in place, for `labels`, which the caller changes in place."""

    def __init__(self, X: Matrix, weights: Doubles, plan: Plan, centers: Doubles, labels: Labels) -> None:
        self._X, self._plan, self._centers, self._labels = X, plan, centers, labels
        k, d = centers.shape
        span = plan.part_rows(k)
        entries = aligned((-(-plan.n // span), k, SCALARS + round_up(d, 8)), np.float64)
        self.ledger = Ledger(weights, np.full(len(labels), -1, np.int32), np.zeros(k, np.int32), entries, span)
        mass, cost, peak_mass, peak_cost = np.zeros((4, k))
        pull = np.zeros((k, round_up(d, 8)))
        self._totals = Totals(pull, mass, cost, peak_mass, peak_cost, centers.copy(), np.zeros(k, bool))
        self._model_job = pool.job(k, entries.size / 2 + k * (d + 10))

    def move(self, centers: Centers) -> Doubles:
        """Take new centers. Returns how far each has moved."""
        shifts = np.empty(len(centers))
        follow(self._model_job, self._totals, self._centers, centers, shifts)
        return shifts

    def _post(self, wanted: Flags, rows: int) -> None:
        """Post about `rows` moved rows to the wanted clusters. Threads take whole parts or, failing that, clusters."""
        plan, ledger = self._plan, self.ledger
        time, parts = plan.n / 4 + 3 * rows * plan.distance_time, len(ledger.entries)
        ways = -(-pool.seats(time) // parts)
        ledger = ledger._replace(ways=np.where(wanted, np.arange(len(wanted), dtype=np.int32) % ways, -1))
        job = pool.job(ways * parts * ledger.span, time, ledger.span)
        step = round_up(int(pool.SLICE / 32 / plan.distance_time) + 1, 64)
        post_rows(job._replace(step=step), matrix.view(self._X), self._centers, self._labels, ledger)
        self.ledger.posted[:] = self._labels

    def _merge(self) -> None:
        merge(self._model_job, self._totals, self._centers, self.ledger.entries)

    def tally(self, posted: bool) -> Tally:
        """The sums for the present labels, which may have been `posted` to the ledger already."""
        totals, ledger = self._totals, self.ledger
        if not posted:
            self._post(ledger.ways == 0, int(np.count_nonzero(ledger.posted != self._labels)))
        self._merge()
        if stale := int(np.count_nonzero(totals.stale)):
            ledger.posted.fill(-1)
            self._post(totals.stale, self._plan.n * stale // len(totals.stale) + self._plan.n // 16)
            self._merge()
        cost = sum(totals.cost.tolist())
        if not cost < np.inf:
            limits.refuse_overflow(self._X)
        return Tally(totals.mass, totals.means, cost)
