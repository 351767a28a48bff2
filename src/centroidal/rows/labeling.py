"""Assignment passes over a matrix in memory, and the bounds that carry over from one to the next."""

import numpy as np

from centroidal.kernels.cpu.assign import Schedule, assign
from centroidal.kernels.cpu.bounds import Bounds, note_drift
from centroidal.kernels.cpu.screen import Scratch
from centroidal.kernels.cpu.sums import Ledger
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows.groups import group_order
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Doubles
from centroidal.rows.screening import Screening, aligned
from centroidal.runtime import pool

_NO_LEDGER = Ledger(np.empty(0), np.empty(0, np.int32), np.empty(0, np.int32), np.empty((0, 0, 0)), 1)
_SPLIT_TIME = 20e3  # of finding one group, which is not worth it if a pass over that group takes less
_PLAIN_GROUP = 256  # without bounds, groups only keep the slot numbers short


class Labeling:
    """The labels of the rows under `centers`, an array that the caller changes in place and reports to `moved`."""

    def __init__(self, screening: Screening, centers: Doubles, keep_bounds: bool) -> None:
        self._screening, self._centers = screening, centers
        plan, k = screening.plan, len(centers)
        size = plan.group_size(k, screening.bits) if keep_bounds else min(round_up(k, BLOCK), _PLAIN_GROUP)
        groups = -(-k // size)
        self._order = (
            group_order(centers, size)
            if keep_bounds and plan.n * plan.score_time(screening.bits) * size > _SPLIT_TIME
            else np.arange(k)
        )
        group_of = np.empty(k, np.int32)
        group_of[self._order] = np.arange(k) // size
        padded = round_up(plan.n, TILE)
        kept = padded * keep_bounds
        upper, lower = aligned((kept,), np.float32), aligned((groups, kept), np.float32)
        self.labels = aligned((padded,), np.int32)
        drift, group_drift = np.zeros(k, np.float32), np.zeros(groups, np.float32)
        self._bounds = Bounds(self.labels, upper, lower, drift, group_drift, group_of, size)
        self._chunk = min(plan.chunk(k, groups if keep_bounds else 1), padded)
        self._warm = False
        self._time = plan.n * plan.screen_time(screening.bits, 1, k)  # of the next pass
        self._scratch: Scratch | None = None
        self.scored = self.rechecked = 0  # over all passes: the work that bounds and screens have not spared
        self._prepare()

    def _prepare(self) -> None:
        """Make the panel and the schedule for the present screen."""
        screening, k, size = self._screening, len(self._centers), self._bounds.group_size
        plan, bits = screening.plan, screening.bits
        self._panel = screening.panel(self._order, size)
        screening.fill(self._panel, self._centers, np.ones(k))
        row_time = plan.screen_time(bits, 1, k)
        times = plan.pack_time(bits), plan.score_time(bits), plan.recheck_time
        self._pace = 1.3 * plan.screen_time(bits, 1, size) / row_time, row_time / (row_time + 2), times

    def moved(self, shifts: Doubles) -> None:
        """Take note of how far each center has moved."""
        note_drift(self._bounds, shifts, self._screening.frame.scale)
        self._screening.fill(self._panel, self._centers, shifts)

    def rest(self) -> None:
        """Give up the working memory until the next pass."""
        self._scratch = None

    def run(self, ledger: Ledger | None) -> bool:
        """Bring the labels up to date. Returns whether the changes have been posted to the ledger too."""
        screening, bounds, centers = self._screening, self._bounds, self._centers
        plan, groups = screening.plan, len(bounds.lower)
        ledger = ledger or _NO_LEDGER
        job = pool.job(plan.n, self._time, TILE if ledger is _NO_LEDGER else ledger.span, self._chunk)
        # A part belongs to one thread. With too few parts to go round, the caller posts by cluster afterwards.
        if 0 < len(ledger.entries) < 4 * pool.seats(self._time) > 4:
            ledger, job = _NO_LEDGER, pool.job(plan.n, self._time, TILE, self._chunk)
        if self._scratch is None or len(self._scratch.tile) < job.seats:
            self._scratch = screening.scratch(job.seats, len(centers), groups, self._chunk)
        source, done, self._time = screening.source(), False, plan.n * (0.6 + groups / 3)
        # A few rows go first, to try out a coarse screen.
        trial = not self._warm and screening.bits < 32 and plan.n > 1024
        while not done:
            if self._panel.bits != screening.bits:
                self._prepare()
            schedule = Schedule(self._warm, ledger is not _NO_LEDGER, *self._pace)
            part = job._replace(step=min(128, job.step), budget=0.0, seats=1) if trial else job
            done = assign.advance(part, source, centers, self._panel, bounds, ledger, schedule, self._scratch)
            packed, scored, rechecked = screening.collect(self._scratch)
            self.scored, self.rechecked = self.scored + scored, self.rechecked + rechecked
            self._time += packed * self._pace[2][0] + scored * self._pace[2][1] + rechecked * self._pace[2][2]
            screening.review(packed, scored, rechecked)
            trial = trial and self._panel.bits != screening.bits < 32
        self._warm = True
        return ledger is not _NO_LEDGER
