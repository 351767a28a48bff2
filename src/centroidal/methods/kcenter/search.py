"""Lower the radius step by step, and at each step search for a cover."""

import numpy as np

from centroidal.kernels.cpu import covering
from centroidal.methods.kcenter.pairs import Pairs, SetCover
from centroidal.methods.kcenter.problem import BELOW, Siting
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import Indices
from centroidal.runtime import pool, progress


class Descent:
    """A search among the candidates of `pairs`, from those `chosen`, for centers that beat `best`."""

    def __init__(self, pairs: Pairs, best: Siting, chosen: Indices, rng: np.random.Generator) -> None:
        self.pairs, self.best, self._rng = pairs, best, rng
        self._problem, self._chosen, self._leaders = pairs.problem, chosen, chosen
        self._weights = np.ones(self._problem.n, np.int32)
        self._step, self._work, self._reach = 0.03 if self._problem.is_wide else 0.1, 0.0, best.square

    @property
    def work(self) -> float:
        return self._work + self.pairs.work

    def _cover(self, instance: SetCover, budget: float) -> bool:
        """Whether the chosen candidates have come to cover the demands, but for the spare weight."""
        (count, width), k, spare = instance.matrix.shape, len(self._chosen), self._problem.spare - instance.lost
        if spare < 0 or instance.masses.sum() <= spare:
            return spare >= 0
        if spare:  # a demand's weight is bounded, or those that are best left out would draw the centers
            raises = np.ceil(instance.masses * (4 / instance.masses.mean())).astype(np.int32)
            weights = 8 * raises
            limits = 3 * weights
        else:
            weights, raises = self._weights[instance.rows], np.ones(count, np.int32)
            limits = np.full(count, 2**30 // count, np.int32)
        columns, slots = instance.matrix.tocsc(), round_up(k, 16)
        reachers, reached = (
            covering.Lists(m.indptr.astype(np.int32), m.indices.astype(np.int32)) for m in (instance.matrix, columns)
        )
        tabled = width * slots <= 2**23 and width * slots < 40 * instance.matrix.nnz
        state = covering.Search(
            reachers,
            reached,
            instance.masses,
            weights,
            raises,
            limits,
            chosen=self._chosen.astype(np.int32),
            counts=np.zeros(count, np.int32),
            holders=np.zeros(count, np.int32),
            opened=np.arange(count, dtype=np.int32),
            places=np.arange(count, dtype=np.int32),
            gains=np.zeros(width, np.int32),
            rescues=np.zeros((width if tabled else 1, slots), np.int32),
            losses=np.where(np.arange(slots) < k, np.int32(0), np.int32(2**31 - 1)),
            changed=np.zeros(slots, np.int32),
            prices=np.zeros(slots, np.float32),
            counters=np.array([count, 0, self._rng.integers(2**62), 0, -1]),
        )
        self._work += state.rescues.size / 2
        end, found = self._work + budget, False
        while self._work < end and not found:
            found, work = covering.search(state, spare, int(min(end - self._work, pool.SLICE)) + 1)
            self._work += work
        self._chosen = state.chosen.astype(np.int64)
        fading = 16 if not found else 2 if weights.mean() > 8 else 0
        self._weights[instance.rows] = 1 + weights // fading if fading else weights
        return found

    def offer(self, chosen: Indices, target: float) -> bool:
        """Measure candidates that cover the demands within `target`. Returns whether anything was learned."""
        problem, pairs = self._problem, self.pairs
        siting = problem.site(pairs.candidates.take(chosen), np.full(len(chosen), -1) if problem.anywhere else chosen)
        self._work += problem.pass_time(len(chosen))
        better = siting.square < self.best.square
        if better:
            self.best, self._leaders = siting, chosen
            if siting.square < 0.8 * self._reach:
                self._reach = siting.square
                pairs.shorten(self._reach)
        return bool(siting.square > target and pairs.add_missed(siting, target, self._reach)) or better

    def run(self, work: float, enough: float, goal: float = 0.0) -> None:
        """Spend so much work, or less if the radius comes down to `enough`. With a `goal`, try no other radius."""
        start, target = self.work, np.inf
        while self.work < start + work and self.best.square * BELOW > enough:
            progress.report("searching", int(self.work - start), int(work))
            if goal or target >= self.best.square * BELOW:
                target = goal or max(self.best.square * min(1 - self._step, BELOW), enough)
            instance, left = self.pairs.within(target), start + work - self.work
            patience = left if goal else min(left, work / (20 if self._step > 0.005 else 5))
            if not (self._cover(instance, patience) and self.offer(self._chosen, target)):
                self._step, self._chosen, target = self._step / 2.5, self._leaders, np.inf
