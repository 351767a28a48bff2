"""Assignment passes over a matrix in memory, and the bounds that carry over from one to the next."""

import threading
from collections.abc import Iterator

import numpy as np

from centroidal.kernels.cpu.assign import Schedule, assign
from centroidal.kernels.cpu.bounds import Bounds, note_drift
from centroidal.kernels.cpu.encoding import Panel
from centroidal.kernels.cpu.screen import Scratch
from centroidal.kernels.cpu.sums import Ledger
from centroidal.kernels.cpu.vector import BLOCK, TILE
from centroidal.rows import limits
from centroidal.rows.groups import group_order
from centroidal.rows.plan import SLICE, round_up, spans
from centroidal.rows.protocol import Doubles
from centroidal.rows.screening import Screening, aligned
from centroidal.runtime import pool

_NO_LEDGER = Ledger(np.empty(0), np.empty(0, np.int32), np.empty(0, bool), np.empty((0, 0, 0)), 2**62)


class Labeling:
    """The labels of the rows under `centers`, an array that the caller changes in place and reports to `moved`."""

    def __init__(self, screening: Screening, centers: Doubles, keep_bounds: bool) -> None:
        self._screening, self._centers = screening, centers
        plan, k = screening.plan, len(centers)
        size = plan.group_size(k, screening.coded) if keep_bounds else round_up(k, BLOCK)
        groups = -(-k // size)
        self._order = group_order(centers, size)
        group_of = np.empty(k, np.int32)
        group_of[self._order] = np.arange(k) // size
        padded = round_up(plan.n, TILE)
        kept = padded * keep_bounds
        upper, lower = aligned(kept, np.float32), aligned(groups * kept, np.float32).reshape(groups, kept)
        self.labels = aligned(padded, np.int32)
        drift, group_drift = np.zeros(k, np.float32), np.zeros(groups, np.float32)
        self._bounds = Bounds(self.labels, upper, lower, drift, group_drift, group_of, size)
        self._chunk = min(plan.chunk(k, groups), padded)
        self._warm = False
        self._time = plan.n * (plan.screen_time(screening.coded, 1, k) + plan.distance_time)  # of the next pass
        self._panel: Panel | None = None
        self._panel_lock = threading.Lock()
        self._scratches: list[Scratch] = []
        self.scored = self.rechecked = 0  # over all passes: the work that bounds and screens have not spared

    def moved(self, shifts: Doubles) -> None:
        """Take note of how far each center has moved."""
        note_drift(self._bounds, shifts, self._screening.frame.scale)
        if self._panel is not None:
            self._screening.fill(self._panel, self._centers, shifts > 0)

    def _current_panel(self) -> Panel:
        with self._panel_lock:
            if self._panel is None or self._panel.coded != self._screening.coded:
                self._panel = self._screening.panel(self._order, self._screening.coded)
                self._screening.fill(self._panel, self._centers, np.ones(len(self._centers), bool))
            return self._panel

    def run(self, ledger: Ledger | None) -> bool:
        """Bring the labels up to date. Returns whether the changes have been posted to the ledger too."""
        screening, bounds, centers = self._screening, self._bounds, self._centers
        plan, k, groups = screening.plan, len(centers), len(bounds.lower)
        tasks = spans(plan.n, self._time, TILE)
        # A part belongs to one thread. With too few parts to go round, the caller posts by cluster afterwards.
        fused = ledger is not None and (len(tasks) == 1 or len(ledger.entries) >= 2 * pool.size())
        if ledger is not None and fused:
            tasks = spans(plan.n, self._time, ledger.span)
        book = ledger if ledger is not None and fused else _NO_LEDGER
        coded = screening.coded
        visit_cost = 1.3 * plan.screen_time(coded, 1, bounds.group_size) / plan.screen_time(coded, 1, k)
        budgets = int(SLICE / plan.screen_time(coded, 1 / k, 1)), int(SLICE / plan.recheck_time) + 1
        schedule = Schedule(self._warm, fused, self._chunk, visit_cost, *budgets)
        source = screening.source()
        counts: list[tuple[int, int, int, bool]] = []

        def work(span: tuple[int, int]) -> Iterator[None]:
            try:
                scratch = self._scratches.pop()
            except IndexError:
                scratch = screening.scratch(k, groups, self._chunk)
            start, end = span
            # The first few rows go alone, to try out the 8-bit screen.
            stop = min(end, start + 128) if coded and not self._warm and start == 0 else end
            while start < end:
                panel = self._current_panel()
                result = assign(source, centers, panel, bounds, book, schedule, scratch, start, stop)
                start, stop = result[0], end
                counts.append(result[1:])
                if not result[4]:
                    limits.check_values(screening.X)
                if panel.coded:
                    screening.review(*result[1:4])
                yield
            self._scratches.append(scratch)

        pool.run(work, tasks)
        packed, scored, rechecked, _ = map(sum, zip(*counts, strict=True))
        self.scored, self.rechecked = self.scored + scored, self.rechecked + rechecked
        self._time = (
            plan.screen_time(coded, packed, scored) + rechecked * plan.recheck_time + plan.n * (0.6 + groups / 3)
        )
        self._warm = True
        return fused
